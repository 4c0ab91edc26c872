#!/bin/bash
# Stands in, under their names, for the programs with which install.sh would change this machine.
# Each call is logged, and fails if it matches the pattern in $FAIL.
root=$AIRSIFT_INSTALL_ROOT
name=${0##*/}
call="$name $*"
echo "$call" >>"$root/calls"
[[ -n $FAIL && $call =~ $FAIL ]] && exit 1

start() {
    local release pid
    release=$(readlink "$root/opt/airsift/current")
    echo failed >"$root/ActiveState" && echo 0 >"$root/MainPID"
    [[ -e $release/deploy/does-not-start ]] && exit 1
    pid=$(wc -l <"$root/calls")
    mkdir -p "$root/proc/$pid" && echo "$release/bin/python" >"$root/proc/$pid/cmdline"
    echo active >"$root/ActiveState" && echo "$pid" >"$root/MainPID"
}

case $call in
"id -u") echo "${USER_ID:-0}" ;;
"getconf LONG_BIT") echo "${BITS:-64}" ;;
"runuser -u airsift -- "*) exec "${@:4}" ;;
"install "*) # without the owners, who do not exist here
    arguments=()
    while (($#)); do
        if [[ $1 == -[og] ]]; then shift; else arguments+=("$1"); fi
        shift
    done
    command -p install "${arguments[@]}"
    ;;
"python3 -m venv "*)
    mkdir -p "$3/bin" && touch "$3/pyvenv.cfg"
    ln -s "$0" "$3/bin/python" && ln -s "$0" "$3/bin/airsift"
    ;;
"airsift check "*) grep -q '^ *when_full' "$2" || echo "Nothing is ever deleted." ;;
"systemctl show "*) cat "$root/$4" ;;
"systemctl restart "*) start ;;
"systemctl stop "*) echo inactive >"$root/ActiveState" && echo 0 >"$root/MainPID" ;;
"sleep "*) [[ ! -e $root/opt/airsift/current/deploy/crashes ]] || echo 0 >"$root/MainPID" ;;
esac
