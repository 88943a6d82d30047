- id: convir-check
  name: convir check
  description: Check the shapes of convolutions and pools in MLIR files.
  entry: convir check
  language: python
  files: \.mlir$
  # convir spreads the files over the cores itself, and prints one summary.
  require_serial: true
