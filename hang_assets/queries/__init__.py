"""Answer what the commands ask. A query reads the warehouse or the user's files, and writes to neither."""
