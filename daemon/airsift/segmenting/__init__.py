"""Layers of audio files: finding, writing and scoring them, and training the mixtures."""
