# airsift's config. Check it with `airsift check`; docs/config.md describes every key.
# What is commented out shows a default, or an example where there is none.

storage:
  path: recordings              # relative paths start at this file's folder
  # format: flac                # or wav, or opus (a ninth of the size, at more CPU)
  # split_after: 15 min

  # Nothing is ever deleted unless you say so. To make room for new recordings
  # when the disk is full, remove the # from the next line.
  # when_full: delete_oldest
  # max_age: 90 days
  # max_size: 200 GB
  # timeline_max_age: 2 years

# web:
#   listen: 127.0.0.1:8750      # `web: off` serves nothing

# Without this section, airsift uses the one dongle that is plugged in.
# receivers:
#   roof:
#     source: rtlsdr            # or rtl_tcp://host:1234, or an IQ file
#     serial: "00000001"
#     gain: auto                # or, say, 28 dB
#     ppm: 0
#     bias_tee: false

# One dongle hears stations up to 2.15 MHz apart. `airsift scan` finds them for you.
# A station may also have a file of its own, as stations/NAME.yaml beside this one.
stations:
  news:
    frequency: 100.3 MHz
    # deemphasis: 50 us         # 75 us in the Americas and South Korea
    # keep: speech              # or all

# hook:                         # gets each recording and each alarm as JSON
#   command: [/usr/local/bin/tell-me]
#   timeout: 30 s
