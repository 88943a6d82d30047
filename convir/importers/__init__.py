"""Builds a `convir` module from a reader's ops."""
