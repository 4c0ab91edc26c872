"""Class error time and speed of both segmenters, on programmes from the test split.

With --sweep it uses the held-out groups of the train split instead, and tries other penalties.
"""

import argparse
import itertools
import time
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from airsift.models.store import load_model
from airsift.segmenting.evaluation import class_errors, error_table
from airsift.segmenting.rebuild import true_layers
from airsift.segmenting.store import load_gmms
from airsift.training.recipe import treatments
from airsift.training.recipe.corpus import Library, read_corpus, seeded
from airsift.training.recipe.programme import assemble
from airsift.training.recipe.split import hold_out
from airsift_dsp.layers import mfcc
from airsift_dsp.layers.by_gmms import segment_by_gmms
from airsift_dsp.layers.by_network import layers_from_frames, segment_by_network
from airsift_dsp.layers.decoder import Penalties
from airsift_dsp.layers.error_time import ErrorTime, error_time
from airsift_dsp.signals import AUDIO_RATE_HZ
from airsift_dsp.speech.detector import Detector
from benchmarks.programmes import programmes


def in_seconds(audio):
    """As a file is decoded."""
    return np.split(audio, range(AUDIO_RATE_HZ, len(audio), AUDIO_RATE_HZ))


def chunks_of(audio, model):
    detector = Detector(model)
    return [(scored.audio, scored.frames) for scored in detector(audio) + detector.flush()]


def timed(function, *arguments):
    start_s = time.process_time()
    return function(*arguments), time.process_time() - start_s


def overall(pairs):
    errors = class_errors(pairs)["overall"]
    return f"{100 * errors.error_s / errors.reference_s:.2f} %"


def print_markdown(columns, rows):
    for row in (columns, ["---"] * len(columns), *rows):
        print(f"| {' | '.join(row)} |")


def compare(made, model, gmms, on_air):
    methods = {
        "GMMs, before the second pass": partial(
            segment_by_gmms, gmms=replace(gmms, second_pass=None)
        ),
        "GMMs": partial(segment_by_gmms, gmms=gmms),
        "Network (the default)": partial(segment_by_network, model=model),
    }
    pairs, cpu_s, audio_s = {name: [] for name in methods}, dict.fromkeys(methods, 0.0), 0
    for segment in methods.values():
        segment([np.zeros(AUDIO_RATE_HZ, np.float32)])  # start-up
    for number, programme in enumerate(made):
        audio, truth = programme.audio, true_layers(programme)
        if on_air:
            rngs = (seeded("air", number, part) for part in itertools.count())
            parts = np.array_split(audio, 10)  # each from another station
            audio = np.concatenate(
                [treatments.station(part, next(rngs), share=1, worst_cnr_db=12) for part in parts]
            )
        audio_s += len(audio) / AUDIO_RATE_HZ
        for name, segment in methods.items():
            found, took_s = timed(segment, in_seconds(audio))
            pairs[name].append((truth, found))
            cpu_s[name] += took_s
    rows = []
    for name, results in pairs.items():
        calls = (error_time(truth["telephone"], found["telephone"]) for truth, found in results)
        errors = class_errors(results) | {"telephone": sum(calls, ErrorTime())}
        columns, (*shares, reference) = error_table(errors)
        rows += [[name * (number == 0), *row] for number, row in enumerate(shares)]
    print_markdown(["Method", *columns], [*rows, ["", *reference]])
    print()
    for name in methods:
        print(f"{name}: {audio_s / cpu_s[name]:.0f} times real time")
    chunks = chunks_of(audio, model)
    took_ms = 1000 * timed(layers_from_frames, chunks)[1] * AUDIO_RATE_HZ / len(audio)
    print(f"From frame outputs, as in the daemon: {took_ms:.3f} ms a second of audio")
    return audio


def compare_with_libraries(audio, gmms):
    """The same work as the GMM method's, by librosa and scikit-learn."""
    import librosa
    from sklearn.mixture import GaussianMixture

    def scored(gmm, features):
        mixture = GaussianMixture(len(gmm.weights), covariance_type="diag")
        mixture.weights_, mixture.means_ = gmm.weights, gmm.means
        mixture.precisions_cholesky_ = gmm.variances**-0.5
        return mixture.score_samples(features[:, : gmm.means.shape[1]])

    def segment(audio):
        sizes = {"n_fft": mfcc.WINDOW_SAMPLES, "hop_length": mfcc.HOP_SAMPLES, "n_mels": mfcc.BANDS}
        cepstra = librosa.feature.mfcc(y=audio, n_mfcc=mfcc.COEFFICIENTS, **sizes)
        cepstra[0] -= cepstra[0].min()
        deltas = [librosa.feature.delta(cepstra, order=order) for order in (1, 2)]
        features = np.stack([cepstra, *deltas], axis=1).reshape(-1, cepstra.shape[1]).T
        scores = np.array([scored(gmm, features) for gmm in gmms.classes.values()])
        transitions = librosa.sequence.transition_loop(len(scores), 0.999)
        path = librosa.sequence.viterbi(np.exp(scores - scores.max(axis=0)), transitions)
        return path, [scored(gmm, features) for gmm in gmms.second_pass]

    segment(audio[: 10 * AUDIO_RATE_HZ])  # start-up
    ratio = timed(segment, audio)[1] / timed(segment_by_gmms, in_seconds(audio), gmms)[1]
    print(f"The GMMs run {ratio:.1f} times as fast as the same steps in librosa and scikit-learn")


def sweep(made, model, gmms):
    grid = [Penalties(*pair) for pair in itertools.product((5, 10, 15), (0, 15, 20, 40))]
    leads, pairs = (0, 0.3, 0.6), defaultdict(list)
    for programme in made:
        truth, chunks = true_layers(programme), chunks_of(programme.audio, model)
        for each in grid:
            found = segment_by_gmms([programme.audio], gmms, penalties=each)
            pairs[each, "GMMs"].append((truth, found))
            for lead in leads:
                found = layers_from_frames(chunks, penalties=each, clean_lead=lead)
                pairs[each, lead].append((truth, found))
    print_markdown(
        ["Switch, background", "GMMs", *(f"Network, clean lead {lead}" for lead in leads)],
        [
            [f"{p.switch}, {p.background}", *(overall(pairs[p, key]) for key in ("GMMs", *leads))]
            for p in grid
        ],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("extra", type=Path, help="the corpus's extra part")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--gmms", type=Path)
    parser.add_argument("--count", type=int, default=12, help="of ten-minute programmes")
    parser.add_argument("--on-air", action="store_true", help="add processors, codecs and FM")
    parser.add_argument("--peer", action="store_true", help="time librosa and scikit-learn too")
    parser.add_argument("--sweep", action="store_true")
    arguments = parser.parse_args()
    model, gmms = load_model(arguments.model), load_gmms(arguments.gmms)
    print(f"Model {model.id}, {10 * arguments.count} minutes\n")
    if arguments.sweep:
        library = Library(hold_out(read_corpus(arguments.corpus, arguments.extra, "train"))[1])
        made = (assemble(library, seeded("sweep", n), 600) for n in range(arguments.count))
        sweep(made, model, gmms)
        return
    made = programmes(arguments.corpus, arguments.extra, count=arguments.count)
    last = compare(made, model, gmms, arguments.on_air)
    if arguments.peer:
        compare_with_libraries(last, gmms)


if __name__ == "__main__":
    main()
