kernels += {
  'patterns/scan': keep_loops,
  'patterns/counting': keep_loops,
  'patterns/lines': [],
  'patterns/matcher': keep_loops,
  'patterns/live': [],
}
