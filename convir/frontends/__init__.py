"""From an op of a source dialect to a `shapes` value, with that dialect's own rules."""
