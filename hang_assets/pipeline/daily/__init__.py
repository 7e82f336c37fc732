"""The assets that are built once for each build date, and their checks."""
