"""Speech, music and noise as overlapping layers, after Tavarez et al. (Albayzin 2012)."""
