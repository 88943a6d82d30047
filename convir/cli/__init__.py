"""The `convir` and `convir-opt` commands."""
