"""`convir sweep`: tests a compiler on many small programs."""
