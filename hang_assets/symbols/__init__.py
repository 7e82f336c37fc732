"""This package turns addresses and minified names into functions. It finds, caches and reads the files for that."""
