"""The status, as Prometheus metrics."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from airsift.archive.layout import DAY_S
from airsift.health.status import Status

CONTENT_TYPE = CONTENT_TYPE_LATEST


def render(status: Status) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Collector(status))
    return generate_latest(registry)


def _family(
    name: str, text: str, labels: list[str], rows: Iterable[tuple[list[str], float | None]]
) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"airsift_{name}", text, labels=labels)
    for values, number in rows:
        if number is not None:
            family.add_metric(values, number)
    return family


@dataclass(eq=False)
class _Collector:
    status: Status

    def collect(self) -> Iterator[Metric]:
        status, disk = self.status, self.status.disk
        for name, text, field in [
            ("receiver_lag_seconds", "Age of the samples being processed.", "lag_s"),
            ("receiver_dropped_seconds_total", "Signal lost while listening.", "dropped_s"),
            ("receiver_restarts_total", "Times the source was opened again.", "restarts"),
            ("receiver_gain_db", "The tuner's gain.", "gain_db"),
        ]:
            rows = (([r.name], getattr(r, field)) for r in status.receivers)
            yield _family(name, text, ["receiver"], rows)
        up = (([r.name], r.state == "listening") for r in status.receivers)
        yield _family("receiver_up", "Whether samples arrive.", ["receiver"], up)

        for name, text, field in [
            ("station_level_dbfs", "Power in the channel.", "level_dbfs"),
            ("station_snr_db", "Signal-to-noise ratio.", "snr_db"),
            ("station_carrier_offset_hertz", "The carrier less the set frequency.", "offset_hz"),
            ("station_pilot", "Whether the stereo pilot is heard.", "pilot"),
        ]:
            rows = (([s.name], getattr(s.signal, field, None)) for s in status.stations)
            yield _family(name, text, ["station"], rows)
        for name, text, field in [
            ("station_speech_seconds_total", "Speech heard.", "speech_s"),
            ("station_kept_seconds_total", "Audio kept, padding included.", "kept_s"),
        ]:
            rows = (([s.name], getattr(s, field)) for s in status.stations)
            yield _family(name, text, ["station"], rows)

        left_s = None if disk.days_left is None else disk.days_left * DAY_S
        for name, text, value in [
            ("disk_writable", "Whether recordings reach the disk.", not disk.problem),
            ("disk_room_bytes", "Free space above the floor.", disk.room_bytes),
            ("disk_left_seconds", "Until the disk is full, at the recent rate.", left_s),
            ("clock_synchronised", "Whether the clock is synchronised.", status.clock_synchronised),
            ("healthy", "Whether all is well.", status.healthy),
        ]:
            yield _family(name, text, [], [([], value)])
        raised = (([alarm.kind, alarm.subject], 1) for alarm in status.alarms)
        yield _family("alarm", "An alarm that is raised.", ["kind", "subject"], raised)
