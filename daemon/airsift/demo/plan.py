"""The demo's config and tuning plan."""

import time
from pathlib import Path

from airsift.config.plan import Plan, ReceiverPlan
from airsift.config.schema import Config
from airsift.demo.band import DURATION_S, STATIONS, SimulatedBand
from airsift_dsp.fm.channel import Channel


def demo_plan(folder: Path) -> Plan:
    band = SimulatedBand(start=time.time() // 1 - DURATION_S)
    config = Config.model_validate(
        {
            "storage": {"path": folder},
            "stations": {s.name: {"frequency": s.frequency_hz} for s in STATIONS},
        }
    )
    channels = {s.name: Channel(s.frequency_hz - band.center_hz) for s in STATIONS}
    return Plan(config, dict.fromkeys(config.receivers, ReceiverPlan(band, channels)))
