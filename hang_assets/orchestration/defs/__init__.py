"""What Dagster loads: a resource, and for each dataset its assets, checks, jobs, schedule and sensors."""
