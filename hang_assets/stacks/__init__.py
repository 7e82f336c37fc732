"""This package is the model: tables of stacks, their rules and names, and the daily format. It touches no data."""
