"""The usual faults of a set-up, each with its cause and its cure."""
