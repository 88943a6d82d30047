"""The search for what a producer meant, when an op and its declared type disagree."""
