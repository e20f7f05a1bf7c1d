corpus: own
