corpus:
  demo_studies: null

images:
  size: 224
  colour: true
