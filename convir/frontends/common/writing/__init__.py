"""What the dialects share to write the small programs of `convir sweep`."""
