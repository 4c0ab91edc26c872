"""What is on disk: recordings, sidecars and timelines, and the index over them."""
