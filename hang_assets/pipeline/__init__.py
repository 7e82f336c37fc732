"""The bodies of the assets, as plain functions that read their parents' tables, compute, and write their own."""
