"""The picture that `convir compare --plot` draws."""
