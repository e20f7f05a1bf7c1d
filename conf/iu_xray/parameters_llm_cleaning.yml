# No text leaves the machine.
cleaning:
  backend: rules
