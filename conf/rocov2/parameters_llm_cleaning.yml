# The first paper cleans its captions with Gemini, which sends them to Google.
cleaning:
  backend: gemini
