"""The model: tables of stacks, the rules that trim them, and the daily format. Nothing here reads or writes data."""
