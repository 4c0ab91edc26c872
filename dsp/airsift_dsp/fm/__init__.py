"""Broadcast FM: IQ in, audio out, and the reverse."""
