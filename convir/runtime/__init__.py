"""The interpreter and the native engine."""
