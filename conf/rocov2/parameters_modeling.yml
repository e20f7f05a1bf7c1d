suite: rocov2
