# See docs/tuning.md. The space is the second paper's; set a range to null to leave that setting alone.
tuning:
  trials: 50
  epochs: 3        # of each trial
  storage: null    # a database URL; null is SQLite in data/06_models/<corpus>/_tuning
  space:
    training:
      learning_rate: {low: 1.0e-5, high: 0.1, log: true}
      batch_size: {choices: [16, 30, 32]}
    model:
      decoder:
        hidden_size: {low: 256, high: 512}   # of an LSTM or GRU; passed over for a transformer
