frequency: 90,4 MHz
keep: all                       # music too
max_age: 14 days
