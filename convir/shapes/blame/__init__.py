"""Where two sizes parted: how each came about, what its ops may have meant, and the search."""
