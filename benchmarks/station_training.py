"""Does training on a station lower its error? Four simulated stations, eight experts and nine.

Each station is labelled on speakers and artists of the train split that the network never heard,
and tested on the test split. The error counts a miss three times, as `airsift train` does.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from airsift.cli.output import print_table
from airsift.models.store import load_model
from airsift.offline.scoring import score_blocks
from airsift.training.examples import Example, Examples
from airsift.training.fitting import train, without_network
from airsift.training.recipe.corpus import LEVEL_DBFS, Library, read_corpus, seeded
from airsift.training.recipe.marks import TALK
from airsift.training.recipe.programme import Item, make_item
from airsift.training.recipe.split import hold_out
from airsift_dsp.augment import channels, levels, voices
from airsift_dsp.augment.air import over_the_air
from airsift_dsp.signals import CHUNK_S, CHUNK_SAMPLES
from airsift_dsp.speech import rates
from airsift_dsp.speech.adaptation import MISS_COST

ITEM_CHUNKS = 3
GARBAGE = (Item.MUSIC, Item.MUSIC, Item.MUSIC, Item.MUSIC, Item.NOISE)


@dataclass(frozen=True)
class Station:
    name: str
    talk: tuple[Item, ...]
    ratio: float
    depth_db: float
    tilt_db: float
    drive_db: float
    cnr_db: float
    room_decay_s: float = 0.3
    room_direct_db: float = 12
    bed_down_db: float | None = None
    chanted_share: float = 0.0
    """Of its talk. The paper counts sung preaching as speech."""

    def send(self, audio, is_talk, library, rng):
        """Its room and its equaliser are the same for every item."""
        if is_talk and rng.random() < self.chanted_share:
            audio = np.resize(voices.sing(audio, rng, singers=1), len(audio))
        if is_talk:
            room = {"decay_s": self.room_decay_s, "direct_db": self.room_direct_db}
            audio = channels.reverberate(audio, seeded(self.name, "room"), **room)
        if is_talk and self.bed_down_db is not None:
            bed = make_item(library, rng, Item.MUSIC, len(audio)).audio
            audio = levels.at_level(audio, LEVEL_DBFS + self.bed_down_db) + bed
        audio = channels.equalise(audio, seeded(self.name), spread_db=3, tilt_db=self.tilt_db)
        audio = levels.broadcast(audio, ratio=self.ratio, depth_db=self.depth_db, release_s=0.1)
        audio = over_the_air(levels.drive(audio, self.drive_db), rng, cnr_db=self.cnr_db)
        return levels.at_level(audio, LEVEL_DBFS + 6 + rng.uniform(-1, 1))


STATIONS = (
    Station(
        "Loud pop",
        (Item.TALK,),
        ratio=10,
        depth_db=24,
        tilt_db=-1.5,
        drive_db=0,
        cnr_db=25,
        bed_down_db=0,
    ),
    Station(
        "Distant phone-in",
        (Item.CALLER, Item.TALK, Item.TALK_IN_NOISE),
        ratio=4,
        depth_db=12,
        tilt_db=1,
        drive_db=-8,
        cnr_db=4,
    ),
    Station(
        "Echoing hall",
        (Item.TALK, Item.TALK_IN_NOISE),
        ratio=3,
        depth_db=10,
        tilt_db=0,
        drive_db=-12,
        cnr_db=12,
        room_decay_s=1.6,
        room_direct_db=0,
    ),
    Station(
        "Sung sermons",
        (Item.TALK,),
        ratio=3,
        depth_db=10,
        tilt_db=0,
        drive_db=-12,
        cnr_db=20,
        chanted_share=0.4,
    ),
)


def listen(station, library, minutes, model, seed):
    """Talk and garbage by turns, each item a stretch."""
    examples = []
    for number in range(round(60 * minutes / (ITEM_CHUNKS * CHUNK_S))):
        rng, is_talk = seeded(station.name, seed, number), number % 2 == 0
        items = station.talk if is_talk else GARBAGE
        item = make_item(library, rng, items[number // 2 % len(items)], ITEM_CHUNKS * CHUNK_SAMPLES)
        shares = (item.marks & TALK > 0).reshape(ITEM_CHUNKS, -1).mean(axis=1)
        chunks = score_blocks([station.send(item.audio, is_talk, library, rng)], model)
        for chunk, share in zip(chunks, shares, strict=True):
            if share > 0.5 or not is_talk:
                examples.append(Example(chunk.experts, is_talk, number))
    return Examples.of(examples)


def errors(model, test):
    """FA, FR, their weighted mean, and the equal error rate."""
    speech, garbage = map(model.fusion.score, test.by_class(len(model.fusion.weights)))
    point = rates.at_threshold(speech, garbage)
    weighted = (point.false_acceptance + MISS_COST * point.false_rejection) / (1 + MISS_COST)
    equal = rates.equal_error_rate(speech, garbage)
    return np.array([point.false_acceptance, point.false_rejection, weighted, equal])


def compare(labelled, test, default):
    """Rows of experts, share of the labels used, and errors."""
    for old in (without_network(default), default):
        count = len(old.fusion.weights)
        yield count, 0.0, errors(old, test)
        for share in (0.1, 1.0):
            part = labelled[labelled.stretch < share * (labelled.stretch.max() + 1)]
            yield count, share, errors(train(part, old, "station").model, test)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("extra", type=Path, nargs="?")
    parser.add_argument("--minutes", type=float, default=20, help="labelled, and as many tested")
    arguments = parser.parse_args()
    default, minutes = load_model(), arguments.minutes
    unheard = Library(hold_out(read_corpus(arguments.corpus, arguments.extra, "train"))[1])
    tested = Library(read_corpus(arguments.corpus, arguments.extra, "test"))
    rows, totals = [], {}
    for station in STATIONS:
        labelled = listen(station, unheard, minutes, default, "labelled")
        test = listen(station, tested, minutes, default, "test")
        for count, share, figures in compare(labelled, test, default):
            rows.append((station.name, count, share, figures))
            totals[count, share] = totals.get((count, share), 0) + figures / len(STATIONS)
    rows += [("Mean", *key, figures) for key, figures in totals.items()]
    print(default.id)
    print_table(
        ["Station", "Experts", "Labels", "FA", "FR", "Error", "EER"],
        (
            [name, count, f"{share * minutes:g} min", *map("{:.1%}".format, figures)]
            for name, count, share, figures in rows
        ),
    )


if __name__ == "__main__":
    main()
