"""Binds the sizes of a program's inputs, and carries them through its ops."""
