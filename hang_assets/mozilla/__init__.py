"""This package holds what only Firefox needs: the Python interface of Mozilla's job, its timeseries and links."""
