reporting:
  # false writes a copy without any study's text, image, id or path into a new folder under
  # data/10_to_share, and leaves your own report as it is.
  examples: true
  # Studies to show before the random ones. Put an id such as "00123" in quotes.
  study_ids: []
  seed: 0
  # Columns of the manifest to break the scores down by, such as [sex, age].
  subgroups: []
  # What the LaTeX tables and the figures call each system, such as {laptop_careful: Ours}.
  names: {}
  # tables/paper.tex. Empty lists mean all.
  table:
    systems: []
    metrics: []
    # interval, or sd: only the mean ± standard deviation over seeds.
    spread: interval
    label: "tab:paper"
  review:
    studies: 24
    # random, or best: each system's three highest-scoring texts in each subgroup, which flatters it.
    sampling: random
    # Empty means the two best models, the two best external systems and nearest_image.
    systems: []
