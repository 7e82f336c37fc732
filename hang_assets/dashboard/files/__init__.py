"""This package makes the site's data files. Only the page reads them, and web/types.d.ts describes each."""
