"""The xDSL passes."""
