"""Messages about failed checks, failed runs and findings; the channels that carry them; what was already sent."""
