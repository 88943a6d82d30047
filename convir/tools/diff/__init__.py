"""Whether two programs compute the same, and if not, where they part."""
