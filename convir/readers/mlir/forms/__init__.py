"""Custom syntaxes: each form gives an op the operand order, types and attribute names that its
generic syntax has. To teach the reader an op, add a row to `_FORMS` in `table`, or for
StableHLO in `hlo`.
"""
