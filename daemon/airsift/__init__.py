"""Listens to FM radio around the clock, and keeps only the speech."""
