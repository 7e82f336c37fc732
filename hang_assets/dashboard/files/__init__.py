"""The site's data files. Only the page reads them, and web/types.d.ts describes each. Nothing here writes a file."""
