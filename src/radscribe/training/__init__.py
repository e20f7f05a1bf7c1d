"""Training a captioner. Imports no Kedro, pydantic, MedCAT, pydicom or Optuna."""
