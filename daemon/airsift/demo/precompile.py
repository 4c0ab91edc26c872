"""Compiles the kernels that come after the receiver, while the demo compiles the receiver's.

numba compiles one function at a time in a process, and shares the results through the disk. So a
second process brings the first result sooner, and a box on which the installer has tried the demo
has nothing left to compile.
"""

import subprocess
import sys


def start() -> subprocess.Popen[bytes]:
    """Should it fail, each kernel is compiled when it is first used."""
    return subprocess.Popen([sys.executable, "-P", "-m", __name__], stderr=subprocess.DEVNULL)


def _compile() -> None:
    import numpy as np

    from airsift.models.store import load_model
    from airsift.sounds.known import load_kernels
    from airsift_dsp.layers.by_network import segment_by_network

    segment_by_network([np.zeros(1000, np.float32)], load_model())
    load_kernels()


if __name__ == "__main__":
    _compile()
