"""This package turns tracked changes into findings, with figures, words and ids, and adds notices about the data."""
