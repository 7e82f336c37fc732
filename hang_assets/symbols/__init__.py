"""From an address or a minified name to functions: Breakpad files and maps, where they come from, and their cache."""
