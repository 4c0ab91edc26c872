"""The tuning plan: which source hears which stations."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from airsift.archive.layout import iso_time
from airsift.archive.overrides import read_overrides
from airsift.config.load import ConfigFile
from airsift.config.quantities import megahertz
from airsift.config.receiver import DONGLE, ReceiverConfig
from airsift.config.schema import Config
from airsift.config.tuning import DC_CLEARANCE_HZ, fits, group, is_dongle_rate, reach_hz, tune
from airsift.errors import InputError
from airsift.sources.iq_file import IqFile
from airsift.sources.pipe import Pipe, describe_capture
from airsift.sources.source import Source
from airsift.sources.stream import Stream
from airsift_dsp.fm.channel import Channel


@dataclass(frozen=True)
class ReceiverPlan:
    """All that a receiver is started with. While it stays equal, a reload leaves that one be."""

    source: Source | Stream
    channels: dict[str, Channel]
    """By station. A stream is a receiver of its own, whose one channel means nothing."""


@dataclass(frozen=True)
class Plan:
    config: Config
    receivers: dict[str, ReceiverPlan]

    def recovery_command(self, name: str) -> tuple[str, ...] | None:
        receiver = self.config.receivers.get(name)
        return receiver.recovery_command if receiver else None

    def warnings(self) -> Iterator[str]:
        for name, receiver in self.receivers.items():
            for station, channel in receiver.channels.items():
                if receiver.source.center_hz and abs(channel.offset_hz) < DC_CLEARANCE_HZ:
                    yield (
                        f"{station} lies {abs(channel.offset_hz) / 1e3:g} kHz from the centre of "
                        f"{name}, where a dongle's DC spike can add noise"
                    )
        for name in self.config.receivers:
            if name not in self.receivers and "receivers" in self.config.model_fields_set:
                yield f"receiver {name} has no station, and stays idle"
        with suppress(OSError):  # another user's folder, or a disk that is away
            yield from self._overridden()

    def _overridden(self) -> Iterator[str]:
        for name, station in self.config.stations.items():
            overrides = read_overrides(self.config.storage.path, name)
            if station.model and overrides.models:
                yield (
                    f"{name} uses the model that was taught in the console, and not "
                    f"{station.model.name}, until that is undone on the Teach page"
                )
            if (until := overrides.keep_all_until or 0) > time.time():
                yield f"{name} keeps everything until {iso_time(until)}, as set in the console"


def load_plan(path: Path) -> Plan:
    return _Planner(ConfigFile.read(path)).plan()


@dataclass
class _Slot:
    """A receiver while it is being filled. None leaves a setting to the planner."""

    center_hz: int | None
    rate_hz: int | None
    stations: dict[str, int]

    def take(self, station: str, frequency_hz: int) -> bool:
        if room := fits([*self.stations.values(), frequency_hz], self.center_hz, self.rate_hz):
            self.stations[station] = frequency_hz
        return room


class _Planner:
    def __init__(self, file: ConfigFile) -> None:
        self._error = file.error
        self._config = file.validate()
        self._files: dict[str, IqFile | Pipe] = {}
        self._slots = {name: self._slot(name, r) for name, r in self._config.receivers.items()}
        stations = self._config.stations.items()
        self._frequencies = {name: s.frequency_hz for name, s in stations if s.frequency_hz}

    def plan(self) -> Plan:
        self._check_serials()
        self._place_pinned()
        self._place_free()
        used = [name for name, slot in self._slots.items() if slot.stations]
        receivers = {name: self._receiver(name) for name in used}
        for station, config in self._config.stations.items():
            if config.stream:
                name = station
                while name in receivers or name in self._config.receivers:
                    name += " stream"
                source = Stream(config.stream.get_secret_value())
                receivers[name] = ReceiverPlan(source, {station: Channel(0)})
        return Plan(self._config, receivers)

    def _slot(self, name: str, receiver: ReceiverConfig) -> _Slot:
        center_hz, rate_hz = receiver.center_hz, receiver.sample_rate_hz
        if isinstance(receiver.source, Path):
            try:
                file = describe_capture(receiver.source, receiver.stated)
                if receiver.source in (f.path for f in self._files.values() if isinstance(f, Pipe)):
                    raise InputError(f"another receiver reads {file}. Give this one its own source")
            except InputError as error:
                raise self._error(["receivers", name, "source"], str(error)) from None
            self._files[name] = file
            return _Slot(file.center_hz, file.sample_rate_hz, {})
        if rate_hz and not is_dongle_rate(rate_hz):
            raise self._error(
                ["receivers", name, "sample_rate"],
                "a dongle samples above 225 up to 300 kHz, or above 900 kHz up to 3.2 MHz. "
                "Leave the key out to have it chosen",
            )
        return _Slot(center_hz, rate_hz, {})

    def _check_serials(self) -> None:
        dongles = {n: r.serial for n, r in self._config.receivers.items() if r.source == DONGLE}
        serials = list(dongles.values())
        for name, serial in reversed(dongles.items()):
            if len(dongles) > 1 and (serial is None or serials.count(serial) > 1):
                raise self._error(
                    ["receivers", name, "serial"],
                    "with several dongles, each needs a `serial` of its own. "
                    "`airsift doctor` lists them, and `rtl_eeprom -s` sets one",
                )

    def _place_pinned(self) -> None:
        for name, frequency_hz in self._frequencies.items():
            if (receiver := self._config.stations[name].receiver) is None:
                continue
            if receiver not in self._slots:
                raise self._error(
                    ["stations", name, "receiver"],
                    f"there is no receiver '{receiver}'. Use one of: {', '.join(self._slots)}",
                )
            if not self._slots[receiver].take(name, frequency_hz):
                raise self._misfit([name], [receiver])

    def _place_free(self) -> None:
        # Receivers that are already tied to a frequency come first, which spares the others.
        slots = sorted(self._slots.values(), key=lambda s: (not s.center_hz, not s.stations))
        left_out = [
            name
            for name, frequency_hz in sorted(self._frequencies.items(), key=lambda item: item[1])
            if self._config.stations[name].receiver is None
            and not any(slot.take(name, frequency_hz) for slot in slots)
        ]
        if left_out:
            raise self._misfit(left_out, list(self._slots))

    def _misfit(self, stations: list[str], receivers: list[str]) -> InputError:
        def listed(names: list[str]) -> str:
            return ", ".join(f"{name} ({megahertz(self._frequencies[name])})" for name in names)

        groups = group(self._frequencies.values())
        lines = [f"no room for {listed(stations)}."]
        for name in receivers:
            slot = self._slots[name]
            if slot.center_hz and slot.rate_hz:
                low, high = (slot.center_hz + side * reach_hz(slot.rate_hz) for side in (-1, 1))
                lines.append(f"Receiver {name} covers {megahertz(low)} to {megahertz(high)}.")
        if set(receivers) <= set(self._files):
            lines.append("Correct the frequency, or the capture's `center` and `sample_rate`.")
            return self._error(["stations", stations[0], "frequency"], "\n".join(lines))
        lines.append(f"These stations need {len(groups)} dongle{'s' * (len(groups) > 1)}:")
        for number, frequencies in enumerate(groups, 1):
            names = [name for name, f in self._frequencies.items() if f in frequencies]
            lines.append(f"  {number}. {listed(names)}")
        lines.append(
            "Add dongles under `receivers`, or remove stations."
            if len(groups) > len(self._slots)
            else "Correct the frequency, or leave `center`, `sample_rate` and `receiver` free."
        )
        return self._error(["stations", stations[0], "frequency"], "\n".join(lines))

    def _receiver(self, name: str) -> ReceiverPlan:
        slot, receiver = self._slots[name], self._config.receivers[name]
        center_hz, rate_hz = tune(list(slot.stations.values()), slot.center_hz, slot.rate_hz)
        source = self._files.get(name) or receiver.tuner(center_hz, rate_hz)
        channels = {
            station: Channel(frequency_hz - center_hz, self._config.stations[station].deemphasis_s)
            for station, frequency_hz in sorted(slot.stations.items(), key=lambda item: item[1])
        }
        return ReceiverPlan(source, channels)
