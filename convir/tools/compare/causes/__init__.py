"""Finds the mistakes that give a device's values."""
