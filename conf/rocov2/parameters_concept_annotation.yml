concepts:
  source: corpus
