"""Messages, channels, and what was already sent. What counts as a problem is decided in `pipeline.problems`."""
