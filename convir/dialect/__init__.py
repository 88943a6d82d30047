"""The `convir` dialect for xDSL."""
