"""Trains the network on scenes."""

from collections.abc import Iterable

import numpy as np
import torch
from rich.progress import track
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from airsift.training.recipe.marks import TALK, frame_classes
from airsift.training.recipe.network import CHUNK_HOPS, Network
from airsift.training.recipe.scenes import Mixer, Scene
from airsift_dsp.speech.frames import HOPS_PER_FRAME

_BATCH_CHUNKS = 24
# Short examples give more variety for the same work; the long ones teach the full context.
_EXAMPLE_CHUNKS = (2, 1, 2, 3, 2, 1, 3)
_FRAGMENT_FRAMES = (1, 3, 6, 11, 18, 30)  # a stream may end anywhere
_FRAGMENT_EVERY = 24
_RATE = 5e-3
_DECAY = 0.1
_WARM_UP_STEPS = 60
_SMOOTHING = 0.01  # labels cover whole files, so a few are wrong
_CLASS_WEIGHT = 0.6
# bfloat16 is the faster where the processor has it, and seven times slower where it has not.
_HAS_BFLOAT16 = any(has for name, has in torch.cpu.get_capabilities().items() if "bf16" in name)
_PRECISION = torch.bfloat16 if _HAS_BFLOAT16 else torch.float32


def learn(mixer: Mixer, *, steps: int, seed: int) -> Network:
    """Returns the moving average of the weights, which swings far less than any one step's."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # the order of sums, and so the result, depends on the thread count
    network = Network()
    network.to(memory_format=torch.channels_last)
    average = AveragedModel(
        network, multi_avg_fn=get_ema_multi_avg_fn(1 - min(1, 25 / steps)), use_buffers=True
    )
    filters = [p for name, p in network.named_parameters() if p.ndim == 4 and "head" not in name]
    others = [p for p in network.parameters() if all(p is not f for f in filters)]
    muon, adam = _Muon(filters), torch.optim.Adam(others, betas=(0.9, 0.98))
    for step in track(range(steps), "Training"):
        rate = _RATE * min((step + 1) / _WARM_UP_STEPS, 1, 1.4 * (1 - step / steps) + 0.02)
        adam.param_groups[0]["lr"] = rate
        network.zero_grad()
        _loss(network, _batch(mixer, step)).backward()
        adam.step()
        muon.step(rate)
        average.update_parameters(network)
    network.load_state_dict(average.module.state_dict())
    network.eval()
    return network


def _batch(mixer: Mixer, step: int) -> list[Scene]:
    turn, rest = divmod(step + 1, _FRAGMENT_EVERY)
    if rest:
        chunks = _EXAMPLE_CHUNKS[step % len(_EXAMPLE_CHUNKS)]
        return [mixer(chunks * CHUNK_HOPS) for _ in range(_BATCH_CHUNKS // chunks)]
    hops = _FRAGMENT_FRAMES[turn % len(_FRAGMENT_FRAMES)] * HOPS_PER_FRAME
    scenes = [mixer(CHUNK_HOPS) for _ in range(2 * _BATCH_CHUNKS)]
    return [Scene(scene.mel[:hops], scene.marks[:hops]) for scene in scenes]


def _loss(network: Network, scenes: list[Scene]) -> Tensor:
    marks = np.stack([scene.marks[HOPS_PER_FRAME // 2 :: HOPS_PER_FRAME] for scene in scenes])
    with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
        logits = network(torch.from_numpy(np.stack([scene.mel for scene in scenes]))).float()
    talk = torch.from_numpy(marks & TALK > 0) * (1 - 2 * _SMOOTHING) + _SMOOTHING
    classes = torch.from_numpy(frame_classes(marks))
    return functional.binary_cross_entropy_with_logits(
        logits[..., 0], talk
    ) + _CLASS_WEIGHT * functional.cross_entropy(
        logits[..., 1:].flatten(0, 1), classes.flatten(), ignore_index=-1, label_smoothing=0.02
    )


class _Muon:
    """Momentum, orthogonalised by Newton-Schulz steps. PyTorch's own takes no convolutions."""

    def __init__(self, filters: Iterable[nn.Parameter]) -> None:
        self._momenta = {weight: torch.zeros(len(weight), weight[0].numel()) for weight in filters}

    def step(self, rate: float) -> None:
        for weight, momentum in self._momenta.items():
            gradient = weight.grad.flatten(1)
            momentum.lerp_(gradient, 0.05)
            update = functional.normalize(gradient.lerp(momentum, 0.95), dim=(0, 1)).to(_PRECISION)
            for _ in range(5):
                gram = update @ update.T
                update = 3.4445 * update + (2.0315 * gram @ gram - 4.7750 * gram) @ update
            scale = 0.2 * update.shape[1] ** 0.5  # makes the step as long as Adam's
            weight.data.mul_(1 - rate * _DECAY).sub_(update.view(weight.shape), alpha=rate * scale)
