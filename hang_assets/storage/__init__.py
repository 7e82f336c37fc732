"""Files that appear whole, locks, folders and buckets. Nothing here knows what the files mean."""
