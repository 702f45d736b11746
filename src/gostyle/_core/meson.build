cc = meson.get_compiler('c')

checks = get_option('boundscheck') ? 'True' : 'False'
cython_args = [
  '-3',
  '-Xboundscheck=' + checks,
  '-Xinitializedcheck=' + checks,
  '-Xwraparound=False',
  '-Xcdivision=True',
]
c_args = cc.get_supported_arguments('-fno-math-errno', '-fno-trapping-math', '-ffp-contract=fast', '-fopenmp-simd')
# GCC would turn these kernels' short loops into slow string instructions, or fuse them into scalar code.
keep_loops = cc.get_supported_arguments('-fno-tree-loop-distribute-patterns', '-fno-loop-unroll-and-jam')
libm = cc.find_library('m', required: false)

# Cython's support code for memoryviews is built once for all kernels, which halves the build.
support = custom_target(
  output: '_cyutility.c',
  command: [meson.get_compiler('cython').cmd_array(), cython_args, '--generate-shared=@OUTPUT@'],
)
py.extension_module('_cyutility', support, subdir: 'gostyle/_core', install: true)

# Maps each kernel's path to its additional C arguments. Each subpackage adds its own kernels.
kernels = {'replay': [], 'shapes': [], 'models/planes': []}
foreach package : ['records', 'patterns', 'models', 'learn']
  subdir(package)
  py.install_sources(package / '__init__.py', subdir: 'gostyle/_core', preserve_path: true)
endforeach

fs = import('fs')
foreach path, kernel_c_args : kernels
  py.extension_module(
    fs.name(path), path + '.pyx',
    cython_args: [cython_args, '--shared=gostyle._core._cyutility'],
    c_args: [c_args, kernel_c_args],
    include_directories: ['common', fs.parent(path)],
    dependencies: libm,
    subdir: 'gostyle' / fs.parent('_core' / path),
    install: true,
  )
  py.install_sources(path + '.pyi', subdir: 'gostyle/_core', preserve_path: true)
endforeach

py.install_sources(
  '__init__.py', 'common/__init__.py', 'common/threads.py',
  subdir: 'gostyle/_core',
  preserve_path: true,
)

# What outside extensions build on: see docs/embedding.md.
py.install_sources(
  'board.pxd', 'move.pxd', 'replay.pxd', 'shapes.pxd', 'bits.pxd', 'bits.h', 'least.h',
  subdir: 'gostyle/_core',
)
