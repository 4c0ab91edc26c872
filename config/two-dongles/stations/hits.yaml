frequency: 104.7 MHz
receiver: second
filter_isolated: false          # keep even a lone five seconds of talk between songs
padding: true                   # and five seconds each side of all talk
