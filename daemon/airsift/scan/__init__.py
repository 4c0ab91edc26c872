"""Finding stations, and writing a config for them."""
