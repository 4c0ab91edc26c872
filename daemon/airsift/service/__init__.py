"""The running daemon: its threads, and what keeps them going."""
