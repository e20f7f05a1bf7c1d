corpus: demo
