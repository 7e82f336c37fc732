"""The static site: the files that it loads, and in `web/` the page itself."""
