"""How the daemon is doing, and the ways in which it tells others."""
