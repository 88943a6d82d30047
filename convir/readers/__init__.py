"""MLIR text, pass logs and ONNX files, seen through one protocol."""
