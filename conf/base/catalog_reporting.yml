results:
  type: kedro.io.MemoryDataset
  # A copy would read both image stores into memory.
  copy_mode: assign
  metadata: {kedro-viz: {layer: reporting}}

leaderboard:
  type: radscribe.datasets.reports.SheetDataset
  filepath: data/08_reporting/${_corpus}/leaderboard.csv
  metadata: {kedro-viz: {layer: reporting}}

report:
  type: radscribe.datasets.reports.PageDataset
  filepath: data/08_reporting/${_corpus}/report.html
  metadata: {kedro-viz: {layer: reporting}}

report_figures:
  type: radscribe.datasets.reports.FiguresDataset
  filepath: data/08_reporting/${_corpus}/figures
  metadata: {kedro-viz: {layer: reporting}}

report_tables:
  type: radscribe.datasets.reports.FilesDataset
  filepath: data/08_reporting/${_corpus}/tables
  metadata: {kedro-viz: {layer: reporting}}

review_page:
  type: radscribe.datasets.reports.PageDataset
  filepath: data/08_reporting/${_corpus}/review.html
  metadata: {kedro-viz: {layer: reporting}}

# Apart from the pages, so that a reader who is sent their folder stays blind.
review_keys:
  type: radscribe.datasets.reports.ReviewKeysDataset
  filepath: data/09_review/${_corpus}/keys
  metadata: {kedro-viz: {layer: reporting}}

ratings_folder:
  type: radscribe.datasets.folders.CacheDataset
  path: data/09_review/${_corpus}/ratings
