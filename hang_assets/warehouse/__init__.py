"""This package says what a store keeps, and how it is read: its paths, typed tables, records and migrations.

Nothing here builds a result or decides that one is due. That belongs to `pipeline` and `planning`.
"""
