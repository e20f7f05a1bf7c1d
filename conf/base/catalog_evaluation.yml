scores:
  type: radscribe.datasets.table.TableDataset
  filepath: data/07_model_output/${_corpus}/scores.parquet
  versioned: true
  metadata: {kedro-viz: {layer: model_output}}

study_scores:
  type: radscribe.datasets.table.TableDataset
  filepath: data/07_model_output/${_corpus}/study_scores.parquet
  versioned: true
  metadata: {kedro-viz: {layer: model_output}}

comparisons:
  type: radscribe.datasets.table.TableDataset
  filepath: data/07_model_output/${_corpus}/comparisons.parquet
  versioned: true
  metadata: {kedro-viz: {layer: model_output}}

diversity:
  type: radscribe.datasets.table.TableDataset
  filepath: data/07_model_output/${_corpus}/diversity.parquet
  versioned: true
  metadata: {kedro-viz: {layer: model_output}}

subgroup_scores:
  type: radscribe.datasets.table.TableDataset
  filepath: data/07_model_output/${_corpus}/subgroup_scores.parquet
  versioned: true
  metadata: {kedro-viz: {layer: model_output}}

finding_scores:
  type: radscribe.datasets.table.TableDataset
  filepath: data/07_model_output/${_corpus}/finding_scores.parquet
  versioned: true
  metadata: {kedro-viz: {layer: model_output}}

error_rates:
  type: radscribe.datasets.table.TableDataset
  filepath: data/07_model_output/${_corpus}/error_rates.parquet
  versioned: true
  metadata: {kedro-viz: {layer: model_output}}

seed_scores:
  type: radscribe.datasets.table.TableDataset
  filepath: data/07_model_output/${_corpus}/seed_scores.parquet
  versioned: true
  metadata: {kedro-viz: {layer: model_output}}
