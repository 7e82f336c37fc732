"""This package gives the one answer to what is out of date, for `run`, the daemon and `status` alike."""
