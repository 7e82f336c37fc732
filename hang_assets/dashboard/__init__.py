"""This package holds the static dashboard: files/ makes its data from tables, and web/ is the page that reads them.

The pipeline decides what to publish, and when.
"""
