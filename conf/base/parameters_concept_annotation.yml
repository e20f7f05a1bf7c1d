concepts:
  source: annotator  # or corpus, for the CUIs that came with it
  pack: null  # a table of CUIs or a MedCAT model pack; null is the built-in lexicon
  min_frequency: 5  # training studies that a concept needs to enter the vocabulary
  max_per_study: 12  # past this, a study keeps its rarest concepts
