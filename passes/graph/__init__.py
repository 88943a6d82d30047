"""Rewrites of a whole network, made before its ops are fused and scheduled."""
