"""Run the assets on this machine: with no daemon for `run`, and with one for `ui`."""
