kernels += {
  'learn/kohonen': [],
  'learn/rprop': [],
  'learn/neighbors': [],
  'learn/kmeans': [],
  'learn/lloyd': [],
  'learn/bcm': [],
  'learn/lapack': [],
}
