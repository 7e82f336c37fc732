"""Hang Assets: from stack samples in the field to a short list of what got slower."""
