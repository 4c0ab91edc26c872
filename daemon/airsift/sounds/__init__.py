"""Known sounds: the library of them, their airings, and suggestions for more."""
