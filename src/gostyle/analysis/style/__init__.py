"""Style estimation: the style space, its regression and the public model."""
