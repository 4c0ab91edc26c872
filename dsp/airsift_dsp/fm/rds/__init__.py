"""The Radio Data System (IEC 62106): what a station says of itself, at 57 kHz."""
