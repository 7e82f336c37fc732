"""This package builds the assets that span all of a dataset's days."""
