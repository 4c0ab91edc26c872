"""Each station's settings now: its config, under whatever the console has changed."""

import functools
import math
from pathlib import Path

from airsift.archive.overrides import Overrides, read_overrides
from airsift.config.schema import Config
from airsift.errors import InputError
from airsift.pipeline.scoring import try_model
from airsift.pipeline.station import Settings
from airsift.sounds.follower import Follower
from airsift_dsp.speech.model import Model

# It outlasts a reload, and so does a match that is under way.
_follower = functools.lru_cache(maxsize=1)(Follower)


class SettingsReader:
    """Reads each model file once. A reload makes a new reader."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._models: dict[Path | None, Model | InputError] = {}
        self._sounds = _follower(config.storage.path)

    def __call__(self) -> dict[str, Settings]:
        root, before, self._models = self._config.storage.path, self._models, {}
        self._sounds.refresh()
        settings = {}
        for name, station in self._config.stations.items():
            try:
                overrides = read_overrides(root, name)
            except OSError:  # the archivist reports a failing disk
                overrides = Overrides()
            path = overrides.model_path(root, name) or station.model
            if path not in self._models:
                self._models[path] = before.get(path) or try_model(path)
            settings[name] = Settings(
                model=self._models[path],
                frequency_hz=station.frequency_hz,
                source=station.source_text,
                keep_all_until=math.inf if station.keep == "all" else overrides.keep_all_until or 0,
                filter_isolated=station.filter_isolated,
                padding=station.padding,
                sounds=self._sounds.for_station(name),
            )
        return settings
