"""The kernels of `gostyle.learn`."""
