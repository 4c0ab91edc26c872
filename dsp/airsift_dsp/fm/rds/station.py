"""From RDS groups to what is known of a station. Nothing counts until it has been repeated."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from airsift_dsp.fm.rds import charset, group

_NAME_HOLD_S = 2.0
_SCROLLED_NAME_HOLD_S = 15.0  # longer than any one page of scrolled text is shown


@dataclass(frozen=True, slots=True)
class StationInfo:
    pi: int
    """The programme identification: 16 bits, usually written in hexadecimal."""
    name: str | None = None
    """None too for a station that scrolls text through its name."""
    programme_type: int | None = None
    """0 to 31. North America gives the numbers other meanings than the rest of the world."""
    radiotext: str | None = None


class Majority:
    """A value counts once three of the last five sightings agree on it."""

    def __init__(self) -> None:
        self.value: int | None = None
        self._recent: deque[int] = deque(maxlen=5)

    def add(self, value: int) -> None:
        self._recent.append(value)
        if self._recent.count(value) >= 3:
            self.value = value


class _Text:
    """Text that arrives over and over in pairs of characters, and may change at any time.

    It counts once there is a moment before which, and after which, every pair has been seen the
    same. Only then is it sure that the pairs were on the air together.
    """

    def __init__(self) -> None:
        self._pairs: dict[int, tuple[int, float, float]] = {}  # value, first and last sighting

    def add(self, place: int, pair: int, time_s: float) -> None:
        held, since_s, _ = self._pairs.get(place, (pair, time_s, time_s))
        self._pairs[place] = pair, since_s if held == pair else time_s, time_s

    def confirmed(self, length: int, hold_s: float = 0.0) -> str | None:
        codes, firsts_s, lasts_s = b"", [], []
        while len(codes) < length and charset.END_OF_TEXT not in codes[-2:]:
            if len(codes) // 2 not in self._pairs:
                return None
            pair, first_s, last_s = self._pairs[len(codes) // 2]
            codes += pair.to_bytes(2)
            firsts_s.append(first_s)
            lasts_s.append(last_s)
        if max(firsts_s) >= min(lasts_s) or max(lasts_s) - min(firsts_s) < hold_s:
            return None
        return charset.decode(codes.partition(bytes([charset.END_OF_TEXT]))[0]).strip()


class Station:
    """Gathers the groups of one PI."""

    _name_text: _Text
    _radiotext_text: _Text
    _segment: int | None  # of the last radiotext group, unless a group has been missed since
    _has_name: bool
    _has_radiotext: bool
    _sends_radiotext: bool

    def __init__(self, pi: int) -> None:
        self.pi = pi
        self._programme_type = Majority()
        self._name: str | None = None
        self._radiotext: str | None = None
        self._name_hold_s = _NAME_HOLD_S
        self._name_pairs: dict[int, int] = {}
        self._name_changes: deque[int | None] = deque(maxlen=8)
        self._radiotext_kind: int | None = None
        self._forget()

    @property
    def info(self) -> StationInfo:
        return StationInfo(
            self.pi, self._name or None, self._programme_type.value, self._radiotext or None
        )

    @property
    def complete(self) -> bool:
        """All that the station sends has been confirmed since the last pause."""
        return self._has_name and (self._has_radiotext or not self._sends_radiotext)

    def add(self, words: Sequence[int | None], time_s: float) -> None:
        _, header, third, fourth = words
        if header is None:
            self._segment = None
            return
        self._programme_type.add(header >> group.PROGRAMME_TYPE_SHIFT & 0x1F)
        if header >> group.TYPE_SHIFT == group.NAME and fourth is not None:
            self._add_name(header & 3, fourth, time_s)
        elif header >> group.TYPE_SHIFT == group.RADIOTEXT:
            self._add_radiotext(
                header, [fourth] if header & group.VERSION_B else [third, fourth], time_s
            )

    def confirm(self) -> None:
        """Takes up whatever the groups added so far have settled."""
        name = self._name_text.confirmed(group.NAME_LENGTH, self._name_hold_s)
        if name is not None:
            self._name, self._has_name = name, True
        halved = bool((self._radiotext_kind or 0) & group.VERSION_B)
        radiotext = self._radiotext_text.confirmed(group.RADIOTEXT_LENGTH >> halved)
        if radiotext is not None:
            self._radiotext, self._has_radiotext = radiotext, True

    def pause(self) -> None:
        """Listening stops for a while. A name outlasts weak reception; a song's title must not."""
        if not self._has_radiotext:
            self._radiotext = None
        self._forget()

    def _forget(self) -> None:
        self._name_text, self._radiotext_text, self._segment = _Text(), _Text(), None
        self._has_name = self._has_radiotext = self._sends_radiotext = False

    def _add_name(self, place: int, pair: int, time_s: float) -> None:
        changed = self._name_pairs.get(place, pair) != pair
        self._name_pairs[place] = pair
        self._name_changes.append(place if changed else None)
        if changed:
            self._name_text = _Text()
            # A misread block changes one place, there and back; scrolling changes several.
            if len(set(self._name_changes) - {None}) > 1:
                self._name, self._has_name = None, False
                self._name_hold_s = _SCROLLED_NAME_HOLD_S
        self._name_text.add(place, pair, time_s)

    def _add_radiotext(self, header: int, pairs: list[int | None], time_s: float) -> None:
        self._sends_radiotext = True
        kind, segment = header & (group.VERSION_B | group.NEW_TEXT), header & 0xF
        if kind != self._radiotext_kind:  # the station's signal for a new text
            self._radiotext_kind, self._radiotext_text, self._segment = kind, _Text(), None
            self._has_radiotext = False
        text = self._radiotext_text
        if segment == 0 and self._segment:  # some end a short text only by starting again
            text.add((self._segment + 1) * len(pairs), charset.END_OF_TEXT << 8 | 0x20, time_s)
        self._segment = segment
        for place, pair in enumerate(pairs, segment * len(pairs)):
            if pair is not None:
                text.add(place, pair, time_s)
