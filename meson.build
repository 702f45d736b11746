project(
  'gostyle', 'c', 'cython',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.3',
  default_options: ['buildtype=release', 'c_std=c11'],
)

py = import('python').find_installation(pure: false)

subdir('src/gostyle/_core')

bytecode_directories = ['__pycache__']
foreach subpackage : ['io', 'io/archives', 'formats', 'rank', 'style', 'study', 'plots']
  bytecode_directories += subpackage / '__pycache__'
endforeach

foreach package : ['learn', 'records', 'patterns', 'models', 'analysis', 'external', 'report', 'cli']
  install_subdir(
    'src/gostyle' / package,
    install_dir: py.get_install_dir() / 'gostyle',
    install_tag: 'python-runtime',
    exclude_directories: bytecode_directories,
  )
endforeach
py.install_sources(
  'src/gostyle/__init__.py',
  'src/gostyle/__main__.py',
  'src/gostyle/errors.py',
  'src/gostyle/py.typed',
  'src/gostyle/storage.py',
  subdir: 'gostyle',
)
