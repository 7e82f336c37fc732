"""Turn lines of JSON into tables by build date: Firefox's pings in their three shapes, and our own hang report."""
