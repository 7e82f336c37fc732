"""One module or package per input format. Each yields the same tables, so nothing downstream knows the format."""
