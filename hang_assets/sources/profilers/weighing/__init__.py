"""Readers spell their frames and add up their stacks with these modules, so that all formats agree."""
