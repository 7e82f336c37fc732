"""Dagster loads this: a resource, and for each dataset its assets, checks, jobs, schedule and sensors."""
