import os
import subprocess
import sys

import numpy as np

from airsift_dsp.kernels.simd import LANES

PROGRAM = """
import sys
from unittest import mock

import numba
import numpy as np

with mock.patch("llvmlite.binding.get_host_cpu_features", lambda: {"avx512f": sys.argv[1] == "16"}):
    from airsift_dsp.kernels.simd import LANES
assert LANES == int(sys.argv[1])

from airsift_dsp.fm.channel import Channel
from airsift_dsp.fm.receiver import Receiver
from airsift_dsp.fm.transmitter import Transmitter, to_cu8
from airsift_dsp.speech.spectrogram import mel_power

rng = np.random.default_rng(0)
iq = 0.3 * Transmitter(960e3, 200e3)(rng.normal(0, 0.05, 22_050).astype(np.float32))
receiver = Receiver(960e3, [Channel(200e3)], rds=False)
(first,), (last,) = receiver(to_cu8(iq, noise_lsb=0, rng=rng)), receiver.flush()
audio = np.concatenate([first.audio, last.audio])
np.savez(sys.argv[2], audio=audio, mel=mel_power(audio))
"""


def test_machines_with_other_vectors_hear_the_same(tmp_path):
    for lanes in (8, 16):
        # numba's cache knows the processor, and not what we pretend that it is.
        env = {} if lanes == LANES else {"NUMBA_CACHE_DIR": str(tmp_path)}
        command = [sys.executable, "-c", PROGRAM, str(lanes), tmp_path / f"{lanes}.npz"]
        subprocess.run(command, env=os.environ | env, check=True)
    with np.load(tmp_path / "8.npz") as narrow, np.load(tmp_path / "16.npz") as wide:
        # Rounding in the transmitter moves a few samples of the capture by one step.
        assert np.std(narrow["audio"] - wide["audio"]) < 2e-3 * narrow["audio"].std()
        np.testing.assert_allclose(narrow["mel"], wide["mel"], atol=2e-3 * narrow["mel"].max())


def test_code_for_any_processor_does_not_depend_on_this_one():
    pretending_avx512 = PROGRAM.partition("assert")[0] + "print(LANES)"
    env = os.environ | {"NUMBA_CPU_NAME": "generic"}
    printed = subprocess.check_output([sys.executable, "-c", pretending_avx512, "16"], env=env)
    assert int(printed) == 8
