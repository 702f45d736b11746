"""The kernels of `gostyle.models`."""
