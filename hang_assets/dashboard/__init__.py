"""The static dashboard: under files/ its data, made from tables, and under web/ the page that reads them.

The pipeline decides what to publish, and when.
"""
