"""Training and judging detector models."""
