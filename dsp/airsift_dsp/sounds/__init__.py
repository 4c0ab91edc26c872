"""Recognising known sounds in a stream, and finding what repeats in a long one."""
