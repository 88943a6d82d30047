"""MLIR text, pass logs, model files and live xDSL ops, seen through one protocol."""
