"""The text that Linux's `perf script` prints."""
