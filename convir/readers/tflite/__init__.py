"""Decodes `.tflite` files into the ops of the `tfl` dialect."""
