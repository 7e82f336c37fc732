"""Firefox hang pings in their three shapes: from lines of JSON to tables by build date."""
