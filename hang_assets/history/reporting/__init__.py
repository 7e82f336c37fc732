"""This package turns tracked changes into findings, with figures and words, and adds notices about the data."""
