import signal

# A shell's background job ignores SIGINT and passes that on, which would hang the tests of Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)
