"""Each input format has one module or package here. All yield the same tables, so no later step knows the format."""
