"""Builds the example: `python setup.py build_ext --inplace`."""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

from gostyle import get_include

extension = Extension("prisoners", ["prisoners.pyx"], include_dirs=[get_include()])
# Cython looks for .pxd files on sys.path, where an editable install has none.
setup(ext_modules=cythonize([extension], include_path=[str(Path(get_include()).parents[1])]))
