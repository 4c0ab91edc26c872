# The name of this file is the name of the station.
frequency: 89.1 MHz
