"""Compiled kernels. They check array sizes; the calling packages validate everything else."""
