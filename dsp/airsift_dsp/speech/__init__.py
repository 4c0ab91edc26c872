"""Speech or garbage: the experts of Pigeon and Verlinde, a network, their fusion and the gate."""
