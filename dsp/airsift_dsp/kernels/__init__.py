"""What the fast loops are built from."""
