#!/bin/bash
# The checks that real_systemd.py runs inside the emulated machine. It takes that machine apart.
# shellcheck disable=SC2016,SC2034,SC2317  # the commands of a claim are text until it runs
[[ $(cat /sys/class/nvme/nvme0/serial) == root* && $0 == /srv/bench/* ]] || exit 2
export NUMBA_CPU_NAME=generic
installer=/srv/airsift/deploy/install.sh
config=/etc/airsift/airsift.yaml
archive=/mnt/disk/airsift
said=/tmp/said

# Runs the next argument's commands until one fails.
claim() {
    (set -ex && eval "$2") >/tmp/trace 2>&1
    # shellcheck disable=SC2181  # under `if`, set -e would be off
    if (($? == 0)); then echo "pass $1"; else
        echo "FAIL $1"
        tail -n 12 /tmp/trace "$said"
        unit StatusText
        journalctl --unit airsift --lines 12 --no-pager
    fi
}
soon() {
    for _ in {1..90}; do "$@" && return; sleep 2; done
    false
}
fails() { ! "$@" >"$said" 2>&1; }
unit() { systemctl show --value --property "$1" airsift; }
unit_has() { [[ $(unit "$1") == *"$2"* ]]; }
logged() { journalctl --unit airsift --output cat | grep -q "$1"; }
recordings() { find "$archive" -name 'news_*.flac' | wc -l; }
more_than() { (($(recordings) > $1)); }
configure() {
    cat >"$config" <<END
storage: {path: $1, split_after: 5 s}
receivers:
  roof:
    serial: "$2"
    center: 100 MHz
    sample_rate: 250000
    recovery_command: [uhubctl, --vendor, "0409", --ports, "1", --action, cycle]
stations:
  news: {frequency: 100 MHz, keep: all}
hook: {command: [sh, -c, "cat >>/var/lib/airsift/events; date -s @0 2>>/var/lib/airsift/events"]}
END
}

claim "ready at boot, with no dongle and no network" '
    unit_has SubState running
    soon unit_has StatusText "no dongle is plugged in"'
pid=$(unit MainPID)
((pid)) || exit

claim "the console answers from inside the sandbox" '
    soon logged "The console is at"
    exec 3<>/dev/tcp/127.0.0.1/8750
    printf "GET /metrics HTTP/1.0\r\nHost: 127.0.0.1:8750\r\n\r\n" >&3
    grep ^airsift_receiver_up <&3'

claim "a second install leaves the process alone, and says that deletion is off" '
    $installer >$said
    grep "Deletion is off" $said
    [[ $(unit MainPID) == $pid ]]'

claim "a USB device with a dongle's ids goes to plugdev, and not to the TV driver" '
    rm -f /lib/udev/rules.d/*librtlsdr*
    udevadm control --reload
    modprobe dummy_hcd
    modprobe g_serial use_acm=0 idVendor=0x0bda idProduct=0x2838 iSerialNumber=00000042
    soon eval "grep -q 00000042 /sys/bus/usb/devices/*/serial"
    udevadm settle
    [[ $(find /dev/bus/usb -group plugdev -perm 660) && ! -d /sys/module/dvb_usb_rtl28xxu ]]'

claim "reload: the same process takes a new config" '
    configure /var/lib/airsift/recordings absent
    systemctl reload airsift
    soon logged "Reloaded the config"
    [[ $(unit MainPID) == $pid ]]'

claim "the real driver reads that device's serial from inside the sandbox" '
    soon unit_has StatusText "plugged in: 00000042"'

claim "a recovery command, uhubctl, cuts the power of a hub's port" '
    soon logged "Port 1: 0000 off"'

claim "reload fails visibly on a bad config, and the process stays" '
    echo "statoins: {}" >>$config
    fails systemctl reload airsift
    soon logged "Did you mean .stations."
    unit_has SubState running
    [[ $(unit MainPID) == $pid ]]'

claim "reload fails visibly on a new storage.path" '
    configure $archive 00000001
    fails systemctl reload airsift
    soon logged "a reload cannot change storage.path"'

claim "doctor names a disk that is not mounted" '
    modprobe --remove g_serial
    mkdir /mnt/disk
    echo "/dev/sda /mnt/disk ext4 noauto 0 0" >/etc/fstab
    systemctl daemon-reload
    fails airsift doctor
    grep "the disk for /mnt/disk is not mounted" $said'

mount /mnt/disk && install -d -o airsift -g airsift "$archive" && umount /mnt/disk
cat >>/etc/airsift/secrets.env <<END
AIRSIFT_LIBRTLSDR=/srv/bench/librtlsdr.so.0
FAKE_RTLSDR_FILE=/srv/bench/band.cu8
FAKE_RTLSDR_LOOP=1
FAKE_RTLSDR_FAULT_FILE=/srv/bench/fault
END
claim "it waits for its disk, and writes nothing beneath it" '
    systemctl restart airsift
    soon unit_has StatusText "Listening to 1 of 1 stations; storage: not recording"
    [[ -z $(ls -A /mnt/disk) ]]'

claim "it records from the fake dongle to a disk that is mounted late" '
    mount /mnt/disk
    soon more_than 0'

claim "the journal has fields" '
    soon logged Recorded
    journalctl STATION=news --output verbose | grep "RECORDING=$archive/news/"
    journalctl RECEIVER=roof PRIORITY=3 --quiet | grep "no dongle has the serial"'

claim "a hook gets the recording, and cannot set the clock" '
    soon grep -q "event.:.recording" /var/lib/airsift/events
    soon grep -q "cannot set date: Operation not permitted" /var/lib/airsift/events'

claim "it sees the kernel's clock become synchronised" '
    python3 -c "import ctypes; ctypes.CDLL(None).ntp_adjtime(ctypes.create_string_buffer(bytes([20]), 256))"
    soon grep -rqE "clock_synchronised.: ?true" $archive --include="news_*.json"'

claim "recording resumes after the disk is unmounted and mounted again" '
    umount --lazy /mnt/disk
    soon unit_has StatusText "the storage folder is gone"
    mount /mnt/disk
    soon more_than $(recordings)'

claim "doctor finds no fault while the daemon records" '
    AIRSIFT_LIBRTLSDR=/srv/bench/librtlsdr.so.0 airsift doctor >$said
    grep "receiver roof: rtlsdr 00000001 is listening" $said'
cat "$said"

claim "clean stop: exit 0, what was pending is published, no capture is hit" '
    before=$(recordings)
    systemctl stop airsift
    unit_has Result success
    [[ $(unit ExecMainStatus) == 0 ]]
    more_than $before
    fails logged "driver crashed"'

echo unplug >/srv/bench/fault
claim "the watchdog restarts a frozen daemon, and had spared a healthy one" '
    fails logged "Watchdog timeout"
    systemctl start airsift
    kill -STOP $(unit MainPID)
    soon unit_has NRestarts 1
    soon unit_has SubState running
    logged "Watchdog timeout"'
pid=$(unit MainPID)
old=$(readlink /opt/airsift/current)

echo "# a new version" >>/srv/airsift/deploy/airsift.service
claim "an upgrade that fails to build leaves the old process running" '
    (ulimit -f 64 && fails $installer)
    grep "Nothing was upgraded" $said
    [[ $(unit MainPID) == $pid && $(readlink /opt/airsift/current) == $old ]]'

# There is no network here, so a copy of the old build stands in for the new one.
new=$(grep -o '/opt/airsift/releases/[0-9a-f]*' "$said" | head -n 1)
rm -r "$new" && cp -al "$old" "$new"
cp --remove-destination /srv/airsift/deploy/airsift.service "$new/deploy/"
sed -i "s|$old|$new|; 2i import sys; sys.argv[1] == 'run' and sys.exit(1)" "$new/bin/airsift"
claim "an upgrade that does not start is rolled back" '
    fails $installer
    grep "does not stay up" $said
    unit_has SubState running
    grep -F $old/ /proc/$(unit MainPID)/cmdline
    cmp $old/deploy/airsift.service /etc/systemd/system/airsift.service'

sed -i 2d "$new/bin/airsift"
claim "an upgrade runs the new version, removes the old, and keeps the config" '
    cp $config /tmp/config
    $installer >$said
    grep -F $new/ /proc/$(unit MainPID)/cmdline
    [[ ! -e $old ]]
    cmp $config /tmp/config'

claim "uninstall removes the service, and keeps recordings and config" '
    before=$(recordings)
    /opt/airsift/current/deploy/install.sh --uninstall
    unit_has LoadState not-found
    [[ ! -e /opt/airsift && ! -L /usr/local/bin/airsift && -f $config ]]
    [[ $(recordings) == $before && -d /var/lib/airsift/recordings/news ]]'

echo finished
