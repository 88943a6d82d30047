"""`convir sizes`: which sizes of its inputs a program takes, and why."""
