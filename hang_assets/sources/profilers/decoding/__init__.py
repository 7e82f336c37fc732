"""Readers get lines, blocks and dates out of a file with these modules, within limits that hold for all."""
