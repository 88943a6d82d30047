"""A verifier and compiler for convolutions in MLIR."""
