"""The kernels of `gostyle.patterns`."""
