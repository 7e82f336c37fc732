"""What only Firefox needs: the Python interface of Mozilla's job, and the timeseries that its dashboards read."""
