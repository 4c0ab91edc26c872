"""The committed installer and unit under real systemd, in a Debian that QEMU emulates.

    sudo python -m benchmarks.real_systemd FOLDER

It needs debootstrap, qemu-system-x86, gcc, the network, and 5 GB in FOLDER, which is reused by the
next run. Emulation is slow, so the first install runs in a chroot; `real_systemd.sh` then runs the
installer again inside the machine, and makes the checks.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.dongle import FakeDongle
from tests.support.radio import pattern, write_capture

REPOSITORY = Path(__file__).parents[1]
CERTIFICATES = "etc/ssl/certs/ca-certificates.crt"
# Code compiled for this processor in the chroot would not run on the emulated one.
PORTABLE_CODE = {"NUMBA_CPU_NAME": "generic"}
CHECKS_UNIT = """\
[Unit]
After=multi-user.target
SuccessAction=poweroff-force
FailureAction=poweroff-force
[Service]
Type=oneshot
ExecStart=/bin/bash /srv/bench/real_systemd.sh
StandardOutput=file:/dev/ttyS1
"""


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, **options)


def in_chroot(root, script):
    """In a mount namespace of its own, so that nothing stays mounted."""
    enter = 'mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" && chroot "$0" sh -ec "$1"'
    env = {name: value for name, value in os.environ.items() if name != "SUDO_USER"}
    env |= PORTABLE_CODE | {"DEBIAN_FRONTEND": "noninteractive", "LC_ALL": "C.UTF-8"}
    run("unshare", "--mount", "sh", "-c", enter, root, script, env=env, stdout=sys.stderr)


def bootstrap(root):
    if not root.exists():
        packages = "--include=systemd,systemd-sysv,udev,kmod,dbus,ca-certificates"
        run("debootstrap", "--variant=minbase", packages, "bookworm", root, stdout=sys.stderr)
    if not (root / "initrd.img").exists():  # the full kernel: the cloud one has no USB
        in_chroot(
            root,
            """apt-get update -qq
            apt-get install -qq --no-install-recommends initramfs-tools uhubctl zstd
            printf 'MODULES=list\\nCOMPRESSLEVEL=1\\n' >/etc/initramfs-tools/conf.d/small
            printf 'nvme\\next4\\ncrc32c_generic\\n' >>/etc/initramfs-tools/modules
            apt-get install -qq --no-install-recommends linux-image-amd64""",
        )


def install(root):
    source = root / "srv/airsift"
    shutil.rmtree(source, ignore_errors=True)
    source.mkdir()
    archive = run("git", "-C", REPOSITORY, "archive", "HEAD", stdout=subprocess.PIPE).stdout
    run("tar", "-x", "-C", source, input=archive)
    shutil.copy(Path("/", CERTIFICATES), root / CERTIFICATES)  # in case of a proxy
    in_chroot(root, "/srv/airsift/deploy/install.sh")


def add_checks(root):
    bench, units = root / "srv/bench", root / "etc/systemd/system"
    bench.mkdir(exist_ok=True)
    shutil.copy(Path(__file__).with_suffix(".sh"), bench)
    FakeDongle(bench, bench)
    write_capture(bench / "band.cu8", {0: pattern("SS")})
    (units / "checks.service").write_text(CHECKS_UNIT)
    settings = " ".join(f"{name}={value}" for name, value in PORTABLE_CODE.items())
    (units / "airsift.service.d").mkdir(exist_ok=True)
    (units / "airsift.service.d/emulated.conf").write_text(f"[Service]\nEnvironment={settings}\n")


def boot(folder, root):
    """Returns what the checks printed."""
    for name, size, content in [("root.img", "4G", ["-d", root]), ("disk.img", "200M", [])]:
        (folder / name).unlink(missing_ok=True)
        run("mke2fs", "-q", "-t", "ext4", *content, folder / name, size, stdout=sys.stderr)
    kernel = "root=/dev/nvme0n1 rw console=ttyS0 quiet mitigations=off systemd.wants=checks.service"
    run(
        *("qemu-system-x86_64", "-accel", "tcg", "-m", "2G", "-no-reboot"),
        *("-cpu", "Nehalem"),  # the default lacks instructions that NumPy needs
        # Its clock counts instructions, a billion a second, so a busy host trips no time limit.
        *("-icount", "shift=0", "-display", "none", "-nic", "none"),
        *("-kernel", root / "vmlinuz", "-initrd", root / "initrd.img", "-append", kernel),
        *("-drive", "file=root.img,format=raw,if=none,id=root,cache=unsafe"),
        *("-drive", "file=disk.img,format=raw,if=none,id=disk,cache=unsafe"),
        *("-device", "nvme,serial=root,drive=root", "-device", "qemu-xhci"),
        *("-device", "usb-storage,drive=disk,port=1", "-device", "usb-hub,port-power=on,port=2"),
        *("-serial", "file:console.log", "-serial", "file:checks.log"),
        cwd=folder,
    )
    return (folder / "checks.log").read_text().splitlines()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=lambda text: Path(text).absolute())
    folder = parser.parse_args().folder
    root = folder / "root"
    bootstrap(root)
    install(root)
    add_checks(root)
    lines = boot(folder, root)
    results = [line for line in lines if line.startswith(("pass ", "FAIL "))]
    print(*results, f"\nThe whole output is in {folder / 'checks.log'}", sep="\n")
    sys.exit("finished" not in lines or any(line.startswith("FAIL") for line in results))


if __name__ == "__main__":
    main()
