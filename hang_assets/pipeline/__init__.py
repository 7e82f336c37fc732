"""One plain function for each asset: read, compute, write. Formats, statistics and Dagster belong elsewhere."""
