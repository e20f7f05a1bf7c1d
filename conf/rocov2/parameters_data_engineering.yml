corpus:
  demo_studies: null
  on_shared_group: warn_held_out   # see "Leakage audit" in docs/corpora.md

images:
  size: 224
  colour: true
