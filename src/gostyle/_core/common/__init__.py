"""Vector dispatch, BLAS, reductions and threads, shared by all kernels."""
