"""The assets that span all of a dataset's days."""
