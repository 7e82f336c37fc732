"""These modules keep a dataset's input, which cannot be derived again. `pipeline/ingestion` decides what goes in."""
