"""Many boxes, one archive: each uploads to a bucket, and a central machine mirrors it."""
