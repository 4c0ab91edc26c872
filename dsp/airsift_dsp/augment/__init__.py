"""What studios, lines and transmitters do to audio, for training and for tests."""
