# A field box with two dongles, and a file for each station in stations/.

storage:
  path: /mnt/archive/airsift
  format: opus
  when_full: delete_oldest

receivers:
  # airsift shares the stations out, and tunes each dongle.
  first:
    serial: "00000001"
    # Run after five failures in a row: here, to cut the power to a USB hub.
    recovery_command: [uhubctl, --action, cycle]
  second:
    serial: "00000002"
    ppm: -12
    gain: 33.8 dB

alarms:
  dead_air:
    raise_after: 10 min         # these stations pause at night
