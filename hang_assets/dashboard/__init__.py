"""The static dashboard: its data files, made from tables, and under web/ the page that reads them.

Only the page reads these files, and web/types.d.ts describes each. The pipeline decides what to publish, and when.
"""
