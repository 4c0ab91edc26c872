"""Signal processing for FM monitoring: arrays in, values out.

A stage is an object. Its constructor designs it, calling it consumes the next piece of a stream,
and `flush` ends the stream. How the stream is cut into pieces never changes the result.
"""
