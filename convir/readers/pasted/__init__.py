"""Finds MLIR inside other text, by blanking all else. Every byte of the IR keeps its offset."""
