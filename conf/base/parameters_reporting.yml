reporting:
  # false leaves every study's text, image, id and path out of the report, its figures and its tables.
  examples: true
  # Studies to show beside the best, worst and random ones.
  study_ids: []
  seed: 0
  review:
    studies: 24
    # random, or best: each system's three highest-scoring texts in each subgroup, which flatters it.
    sampling: random
    # Empty means the two best models and nearest_image.
    systems: []
