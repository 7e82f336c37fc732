"""The collector is the HTTP endpoint to which programs send pings and profiles.

It checks that each upload can be read, and appends it to a segment in its dataset's folder, where ingestion finds it.
It serves no data. A request passes through `app`, then `pyroscope` if it is from such an agent, `intake` and `writing`.
"""
