corpus: rocov2
