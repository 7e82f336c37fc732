"""Where things are under `--out`, and how they get there whole. Nothing here knows what the files mean."""
