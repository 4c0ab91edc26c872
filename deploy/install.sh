#!/bin/bash
# Installs airsift as a service on 64-bit Debian or Raspberry Pi OS, or upgrades it.
#
#   sudo deploy/install.sh               safe to repeat
#   sudo deploy/install.sh --uninstall   leaves the recordings and the config
#
# Each version is built and tried in a folder of its own. Only then does the link `current` move,
# and it moves back if the service does not come up.
set -euo pipefail
umask 022
export PIP_DISABLE_PIP_VERSION_CHECK=1
PATH=$PATH:/usr/sbin:/sbin

source=$(realpath "$(dirname "$0")/..")
root=${AIRSIFT_INSTALL_ROOT:-} # for tests
python=$root/usr/bin/python3
releases=$root/opt/airsift/releases
current=$root/opt/airsift/current
command=$root/usr/local/bin/airsift
config=$root/etc/airsift/airsift.yaml
secrets=$root/etc/airsift/secrets.env
state=$root/var/lib/airsift
cache=$root/var/cache/airsift
previous= # the release that was installed when we began, if any
restarted=
declare -A places=(
    [airsift.service]=$root/etc/systemd/system
    [60-airsift.rules]=$root/etc/udev/rules.d
    [airsift-blacklist.conf]=$root/etc/modprobe.d
)
# The compiler and headers are for systemd-python, which has no wheels; rtl-sdr has rtl_eeprom.
packages=(ca-certificates gcc libc6-dev libsystemd-dev pkg-config python3-dev python3-venv rtl-sdr)

say() { printf '==> %s\n' "$*" || true; } # the terminal may be gone
fail() { printf 'install.sh: %s\n' "$*" >&2 && exit 1; }
unit() { systemctl show --value --property "$1" airsift; }
booted() { [[ -d $root/run/systemd/system ]]; } # not so while an image is being prepared
as_airsift() { runuser -u airsift -- env NUMBA_CACHE_DIR="$cache" "$@" </dev/null; }

check_machine() {
    hash apt-get systemctl 2>/dev/null ||
        fail "this is not Debian or Raspberry Pi OS with systemd. See docs/field-box.md"
    [[ $(getconf LONG_BIT) == 64 ]] ||
        fail "this system is 32-bit. Install the 64-bit Raspberry Pi OS or Debian"
    [[ -f $source/pyproject.toml ]] || fail "run the install.sh in a copy of airsift's source"
}

install_packages() {
    local present
    present=$(dpkg-query -W -f '${db:Status-Status}\n' "${packages[@]}" 2>/dev/null | grep -cx installed) || true
    if ((present < ${#packages[@]})); then
        say "Installing ${packages[*]}"
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
            -o DPkg::Lock::Timeout=600 "${packages[@]}"
    fi
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "Python is older than 3.11. Upgrade the system to Debian 12 or later"
}

create_account() {
    groupadd --system --force plugdev
    groupadd --system --force airsift
    id airsift &>/dev/null || useradd --system --gid airsift --groups plugdev \
        --home-dir /var/lib/airsift --shell /usr/sbin/nologin airsift
    [[ ${SUDO_USER:-root} == root ]] || usermod --append --groups airsift,plugdev "$SUDO_USER"
    install -d -o airsift -g airsift -m 750 "$state" "$cache"
}

create_config() {
    [[ -d ${config%/*} ]] || install -d -g airsift -m 2750 "${config%/*}"
    [[ -e $secrets ]] || install -m 600 "$source/deploy/secrets.env" "$secrets"
    [[ -e $config ]] || sed 's|^  path: recordings .*|  path: /var/lib/airsift/recordings|' \
        "$source/config/airsift.yaml" | install -g airsift -m 640 /dev/stdin "$config"
}

# The same for the same source and Python, wherever the source lies.
release_name() {
    cd "$source"
    {
        "$python" -c 'import sys; print(sys.version_info[:2])'
        find pyproject.toml daemon dsp deploy -name __pycache__ -prune -o -type f -print0 |
            LC_ALL=C sort -z | xargs -0 sha256sum
    } | sha256sum | cut -c-12
}

remove_releases_but() {
    mkdir -p "$releases"
    find "$releases" -mindepth 1 -maxdepth 1 ! -path "$1" -exec rm -rf {} +
}

build() {
    local release=$1 trial
    local pip=("$release/bin/python" -m pip install --quiet --use-pep517 --no-deps)
    say "Building $release, which takes some minutes"
    remove_releases_but "$previous"
    "$python" -m venv "$release"
    "${pip[@]}" --only-binary :all: --no-binary systemd-python -r "$source/deploy/requirements.txt"
    "${pip[@]}" "$source"
    cp -R --no-preserve=mode "$source/deploy" "$release/"
    chmod +x "$release/deploy/install.sh"

    say "Trying it on a simulated band, which also compiles it for this processor"
    trial=$(as_airsift mktemp -d -p "$cache")
    as_airsift "$release/bin/airsift" demo --output "$trial" >/dev/null
    as_airsift rm -r "$trial"
    sync -f "$release"
    touch "$release/complete"
}

link() { ln -sfn "$1" "$2.new" && mv -T "$2.new" "$2"; }

activate() {
    local release=$1 file
    for file in "${!places[@]}"; do
        install -D --compare -m 644 -t "${places[$file]}" "$release/deploy/$file"
    done
    mkdir -p "${command%/*}"
    link "$release" "$current"
    link "$current/bin/airsift" "$command"
    sync -f "$current"
    if booted; then systemctl daemon-reload; fi
}

free_dongles() {
    { udevadm control --reload && udevadm trigger --subsystem-match=usb --settle; } ||
        say "Plug the dongle in again, so that its udev rule applies"
    if [[ -d $root/sys/module/dvb_usb_rtl28xxu ]]; then
        modprobe --remove --quiet rtl2832_sdr || true # sits on top of it, in some kernels
        modprobe --remove dvb_usb_rtl28xxu || say "Reboot, so that the TV driver lets the dongle go"
    fi
}

comes_up() {
    local pid
    say "Starting the service"
    restarted=yes
    systemctl restart airsift || return 1
    pid=$(unit MainPID)
    sleep 10
    [[ $pid != 0 && $(unit MainPID) == "$pid" ]]
}

needs_start() {
    local release=$1
    booted || return 1
    [[ -z $previous || $(unit ActiveState) != inactive ]] || return 1 # its operator has stopped it
    ! grep -qsF "$release/" "$root/proc/$(unit MainPID)/cmdline"
}

switch_to() {
    local release=$1
    trap '' HUP INT PIPE TERM # a dropped SSH session must not stop us half way
    activate "$release"
    [[ $previous ]] || systemctl enable --quiet airsift
    if booted; then free_dongles; fi
    if needs_start "$release" && ! comes_up; then
        journalctl --unit airsift --lines 20 --no-pager >&2 || true
        fail "the service does not stay up. Its log is above"
    fi
}

# Runs at any failure of an upgrade, and goes as far as it can.
roll_back() {
    set +e
    activate "$previous"
    if [[ $restarted ]]; then systemctl restart airsift; fi
    say "Nothing was upgraded. The old version stays"
}

install_or_upgrade() {
    local release plan
    check_machine
    previous=$(readlink "$current") || true
    [[ -z $previous ]] || trap roll_back EXIT
    install_packages
    create_account
    create_config
    release=$releases/$(release_name)
    [[ -e $release/complete ]] || build "$release"
    plan=$(as_airsift "$release/bin/airsift" check "$config") || fail "correct the config, and run this again"
    switch_to "$release"
    trap - EXIT
    remove_releases_but "$release"
    as_airsift find "$cache" -mindepth 1 -maxdepth 1 ! -newer "$release/pyvenv.cfg" -exec rm -rf {} +

    say "airsift is installed"
    printf '\n%s\n\n' "$plan"
    if [[ $plan == *"Nothing is ever deleted"* ]]; then
        echo "Deletion is off. To make room for new recordings when the disk is full, remove the #"
        echo "before 'when_full: delete_oldest' in the config."
        echo
    fi
    echo "Set your stations   sudoedit $config"
    echo "Apply them          sudo systemctl reload airsift"
    echo "Find faults         sudo airsift doctor"
}

uninstall() {
    local file
    if [[ -e ${places[airsift.service]}/airsift.service ]]; then
        if booted; then systemctl stop airsift; fi
        systemctl disable --quiet airsift
    fi
    for file in "${!places[@]}"; do rm -f "${places[$file]}/$file"; done
    rm -rf "$command" "$current" "$releases" "$cache"
    rmdir "${current%/*}" 2>/dev/null || true
    if booted; then systemctl daemon-reload; fi
    say "airsift is removed. The recordings stay, with the user that owns them, $state and ${config%/*}"
}

case $* in
"") action=install_or_upgrade ;;
--uninstall) action=uninstall ;;
-h | --help) sed -n '2,5s/^# \?//p' "$0" && exit ;;
*) fail "unknown option '$*'. Give none, or --uninstall" ;;
esac
[[ $(id -u) == 0 ]] || fail "this needs root. Run it with sudo"
cd / # the caller's folder may be closed to the user airsift
exec {lock}>"$root/run/airsift-install.lock"
flock --nonblock "$lock" || fail "another install.sh is running. Wait for it"
$action
