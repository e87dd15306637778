"""The public services, and the cache that all studies share."""
