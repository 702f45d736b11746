kernels += {
  'records/canonical': [],
  'records/sgf': [],
}
