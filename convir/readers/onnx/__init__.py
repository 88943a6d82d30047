"""ONNX graphs. `ops` and `folding` also serve ONNX ops in MLIR, and need no `onnx` package."""
