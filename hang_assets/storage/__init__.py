"""This package writes files whole, holds locks, and lists folders and buckets. It never knows what a file means."""
