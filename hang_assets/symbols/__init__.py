"""From an address in a module to function names: Breakpad files, where they come from, and their cache."""
