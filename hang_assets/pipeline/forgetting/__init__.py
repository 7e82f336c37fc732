"""`forget` is the one way to take data out of a store.

`selection` finds what would go, and `removal` takes it out of the ingested parts. That leaves a note of the days that
it touched, and `traces` clears what was derived from them. The note goes last, so the next command can finish the job.
"""
