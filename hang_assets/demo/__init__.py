"""Sample pings, symbols and profiles, for the demo and the benchmark."""
