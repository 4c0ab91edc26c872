"""A scan as the user asks for it: from options, to stations, to the text of a config."""

import re
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path

from pydantic import ValidationError

from airsift.config import quantities
from airsift.config.fields import first_fault
from airsift.config.receiver import DONGLE, ReceiverConfig
from airsift.config.station import parse_deemphasis
from airsift.config.tuning import fits
from airsift.errors import InputError
from airsift.scan.capture import scan_capture
from airsift.scan.choice import choose
from airsift.scan.found import CLEAR_SNR_DB, Found, Scan
from airsift.scan.ready_config import Keys, likely_deemphasis_us, render
from airsift.scan.sweep import RATE_HZ, Dial, sweep
from airsift.sources.dongle import plugged_in_serials
from airsift.sources.iq_file import UnstatedError
from airsift.sources.pipe import describe_capture
from airsift.sources.source import Source
from airsift.sources.stated import STANDARD_INPUT

_USUAL_BAND_HZ = (87.5e6, 108e6)
_ALL_BANDS_HZ = (quantities.station_frequency.low, quantities.station_frequency.high)


class Request:
    """`keys` are a receiver's, as in a config; each is also the name of an option."""

    def __init__(
        self, keys: Mapping[str, object], band: str | None, deemphasis: str | None
    ) -> None:
        self._keys = {key: value for key, value in keys.items() if value not in (None, False)}
        try:
            self._receiver = receiver = ReceiverConfig.model_validate(self._keys)
        except ValidationError as error:
            key, cause = first_fault(error)
            raise InputError(f"{_option(key)}: {cause}") from None
        self._capture: Source | None = None
        self._serials: list[str] = []
        if isinstance(receiver.source, Path):
            try:
                self._capture = describe_capture(receiver.source, receiver.stated)
            except UnstatedError as error:
                raise InputError(
                    f"{error.cause}. Give {_option(error.key)}{error.choices}"
                ) from None
        elif receiver.center_hz or receiver.sample_rate_hz:
            raise InputError(
                "--center and --sample-rate describe a capture. For a sweep, use --band"
            )
        self._band_hz = _band(band) if band else _ALL_BANDS_HZ if self._capture else _USUAL_BAND_HZ
        self._deemphasis_us = _deemphasis_us(deemphasis) if deemphasis else None

    def run(self, progress: Callable[[float], None]) -> Scan:
        if self._capture:
            return scan_capture(self._capture, self._band_hz)
        receiver = self._receiver
        if receiver.source == DONGLE:
            serials = plugged_in_serials()
            # One whose serial is not its own cannot be told apart. The one that sweeps goes first.
            own = [serial for serial in serials if serials.count(serial) == 1]
            self._serials = sorted(own, key=lambda serial: serial != receiver.serial)
            if own and receiver.serial is None:
                receiver = receiver.model_copy(update={"serial": own[0]})
        with closing(Dial(receiver.tuner(round(self._band_hz[0]), RATE_HZ))) as dial:
            return sweep(dial, self._band_hz, progress)

    def config(self, scan: Scan) -> tuple[str, list[Found]]:
        """Its text, and the stations that it records. With none, the text is no config."""
        capture, stations = self._capture, scan.stations
        if capture:
            tuning = capture.center_hz, capture.sample_rate_hz
            stations = [s for s in stations if fits([s.frequency_hz], *tuning)]
        stations = [s for s in stations if s.snr_db >= CLEAR_SNR_DB] or stations
        keys = self._receiver_keys(scan)
        groups = [tuple(stations)] if capture else choose(stations, len(keys))
        chosen = [station for group in groups for station in group]
        others = [station for station in scan.stations if station not in chosen]
        deemphasis_us = self._deemphasis_us or likely_deemphasis_us(scan.stations)
        return render(list(zip(keys, groups, strict=False)), others, deemphasis_us), chosen

    def _receiver_keys(self, scan: Scan) -> list[Keys]:
        source = self._receiver.source
        keys = self._keys | {"source": "-" if source == STANDARD_INPUT else str(source)}
        if self._capture:
            return [keys]
        if scan.ppm is not None:
            keys["ppm"] = round(min(max(scan.ppm, quantities.ppm.low), quantities.ppm.high))
        if self._serials:
            keys["serial"] = self._serials[0]
        return [keys, *({"source": DONGLE, "serial": serial} for serial in self._serials[1:])]


def _option(key: str) -> str:
    return f"--{key.replace('_', '-')}"


def _band(text: str) -> tuple[float, float]:
    try:
        low_hz, high_hz = map(quantities.station_frequency, re.split("[-\N{EN DASH}:]", text))
    except ValueError:
        low_hz = high_hz = 0
    if high_hz - low_hz < 200e3:
        raise InputError(
            f"--band: '{text}' is not a range within 64 to 108 MHz. "
            "Write it like 87.5-108, 76-95 or 65.8-74"
        )
    return low_hz, high_hz


def _deemphasis_us(text: str) -> int:
    try:
        return round(1e6 * parse_deemphasis(text))
    except ValueError as error:
        raise InputError(f"--deemphasis: {error}") from None
