"""A simulated band, for trying airsift without a dongle."""
