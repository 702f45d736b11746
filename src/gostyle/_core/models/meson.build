# Under the sanitizers, the move network keeps its heap checks and drops those of each arithmetic operation and
# stack variable, which make it ten times slower still.
network_args = keep_loops
if get_option('b_sanitize') != 'none'
  network_args += cc.get_supported_arguments(
    '-O3',
    '-fno-sanitize=pointer-overflow,signed-integer-overflow,null,alignment,object-size',
    '-fno-sanitize-address-use-after-scope',
    '--param=asan-stack=0',
  )
endif

kernels += {
  'models/move_features': keep_loops,
  'models/tokens': [],
  'models/candidates': [],
  'models/embedding': keep_loops,
  'models/trunk': network_args,
  'models/dense': network_args,
}
