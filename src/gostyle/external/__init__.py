"""Clients of other programs: the only code that opens a socket or starts a process."""
