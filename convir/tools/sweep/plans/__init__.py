"""Which programs a sweep has: their features, their covering design, and the cases."""
