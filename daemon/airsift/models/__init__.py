"""Detector models on disk, and the ones that ship."""
