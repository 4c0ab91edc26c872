"""The YAML files: their keys, how they are read, and the tuning that follows from them."""
