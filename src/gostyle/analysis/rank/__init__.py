"""Rank estimation: the likelihood, its calibration and the public model."""
