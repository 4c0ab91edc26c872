"""How the shipped detector model is built."""
