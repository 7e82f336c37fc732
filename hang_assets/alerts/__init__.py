"""What is alerted, in which words, to which channels, and what was already sent."""
