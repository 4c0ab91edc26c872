"""What the fast loops of the receiver and the detector are built from."""
