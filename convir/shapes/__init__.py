"""What a convolution or pool is: its values, size arithmetic and rules."""
