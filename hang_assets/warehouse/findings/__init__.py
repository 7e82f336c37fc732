"""These modules read the sums that findings and verdicts are judged on, and keep their ids and suspects."""
