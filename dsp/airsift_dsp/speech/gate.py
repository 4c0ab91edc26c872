"""Keep or drop: the isolated-chunk filter and the padding of Pigeon and Verlinde (2 and 4.2).

speech[k] = raw[k-1]  if raw[k-1] == raw[k+1], else raw[k]
kept[k]   = speech[k-1] or speech[k] or speech[k+1]

gate = Gate()
verdicts = gate([Vote(speech=score > 0) for score in scores]) + gate.flush()
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class Vote:
    """What is known of one chunk before its neighbours are heard."""

    speech: bool | None
    """The raw decision. None follows the chunk before, as a partial chunk does."""
    firm: bool = False
    """The filter may not overrule it: hiss is not speech, whatever surrounds it."""
    keep: bool | None = None
    """Keeps or drops the chunk whatever its class, padding included."""


@dataclass(frozen=True, slots=True)
class Verdict:
    speech: bool
    """The class after the filter."""
    overruled: bool
    """The filter changed the class."""
    kept: bool


class Gate:
    """Gives one verdict a vote, in order.

    A verdict is two votes late: one for the filter and one for the padding, where each is on.
    """

    def __init__(self, *, filter_isolated: bool = True, pad: bool = True) -> None:
        self.filter_isolated = filter_isolated
        self.pad = pad
        self.patient = False
        """Verdicts are two votes late even where they need not be, to leave time to `revise`."""
        self._votes: list[Vote] = []  # the undecided ones, after up to two for context
        self._next = 0

    def __call__(self, votes: Iterable[Vote]) -> list[Verdict]:
        verdicts = []
        for vote in votes:
            if vote.speech is None:
                follows = bool(self._votes and self._votes[-1].speech)
                vote = Vote(follows, firm=True, keep=vote.keep)
            self._votes.append(vote)
            delay = 2 if self.patient else self.filter_isolated + self.pad
            verdicts += self._decide(len(self._votes) - delay)
        return verdicts

    def revise(self, keeps: Iterable[bool | None]) -> None:
        """Sets `keep` anew for each vote that has no verdict yet, oldest first."""
        undecided = zip(self._votes[self._next :], keeps, strict=True)
        self._votes[self._next :] = [replace(vote, keep=keep) for vote, keep in undecided]

    def flush(self) -> list[Verdict]:
        """Decides what is pending with what is known, and starts afresh."""
        verdicts = self._decide(len(self._votes))
        self._votes, self._next = [], 0
        return verdicts

    def _decide(self, stop: int) -> list[Verdict]:
        verdicts = [self._verdict(k) for k in range(self._next, stop)]
        self._next += len(verdicts)
        forgotten = max(0, self._next - 2)
        del self._votes[:forgotten]
        self._next -= forgotten
        return verdicts

    def _verdict(self, k: int) -> Verdict:
        vote, speech = self._votes[k], self._filtered(k)
        reach = range(max(0, k - self.pad), min(len(self._votes), k + self.pad + 1))
        near_speech = any(self._filtered(n) and self._votes[n].keep is not False for n in reach)
        return Verdict(
            speech, speech != vote.speech, near_speech if vote.keep is None else vote.keep
        )

    def _filtered(self, k: int) -> bool:
        votes = self._votes
        inside = 0 < k < len(votes) - 1
        isolated = inside and votes[k - 1].speech == votes[k + 1].speech != votes[k].speech
        return bool(votes[k].speech) ^ (self.filter_isolated and isolated and not votes[k].firm)
