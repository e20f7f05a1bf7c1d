"""Captioners and their parts. Imports no Kedro, pydantic, MedCAT, pydicom or Optuna."""
