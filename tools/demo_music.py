"""The demo's three pieces. A tune is `note:beats` words, with `|` between bars and `-` a rest."""

from tools import demo_synth as synth

SEMITONES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}


def _note(name):
    """MIDI number of a name such as C4, F#3 or Bb2."""
    return 12 * (int(name[-1]) + 1) + SEMITONES[name[0]] + name.count("#") - name.count("b")


def _chords(text):
    """A chord a bar, bass note first."""
    return [[_note(name) for name in bar.split()] for bar in text.split("|")]


def _tune(tape, beat, instrument, text, gain):
    for word in text.replace("|", " ").split():
        name, beats = word.split(":")
        if name != "-":
            tape.play(beat, instrument, [_note(name)], float(beats), gain)
        beat += float(beats)


def synth_pop():
    chords = _chords("A1 A3 C4 E4 | F1 A3 C4 F4 | C2 G3 C4 E4 | G1 G3 B3 D4") * 6
    verse = """E5:1.5 D5:.5 C5:1 A4:1 | C5:1.5 D5:.5 A4:2 | G4:.5 C5:.5 E5:1 G5:1 E5:1 | D5:3 -:1 |
        E5:1.5 D5:.5 C5:1 E5:1 | F5:1.5 E5:.5 C5:2 | E5:1 D5:.5 C5:.5 G4:1 C5:1 | B4:3 -:1"""
    chorus = """A5:1.5 G5:1.5 E5:1 | F5:1.5 G5:1.5 A5:1 | G5:1.5 E5:1.5 C5:1 | D5:2 E5:1 G5:1 |
        A5:1.5 B5:1.5 C6:1 | A5:1.5 G5:1.5 F5:1 | E5:1.5 G5:1.5 E5:1 | D5:2 B4:2"""
    tape = synth.Tape(bpm=124, beats=4 * len(chords) + 1)
    for bar, (root, *chord) in enumerate(chords):
        tape.play(4 * bar, synth.strings, chord, 4, 0.13)
        for eighth in range(8):
            beat = 4 * bar + eighth / 2
            tape.play(beat, synth.bass, [root + 12 * (eighth % 2)], 0.45, 0.4, reverb=0)
            tape.play(beat, synth.guitar, [chord[eighth % 3] + 12], 0.5, 0.11)
            tape.hit(beat, synth.cymbal(0.07 if eighth % 2 else 0.02), 0.1)
            if eighth % 2 == 0:
                tape.hit(beat, synth.kick(), 0.6, reverb=0)
            if eighth % 4 == 2:
                tape.hit(beat, synth.snare(), 0.35, reverb=0.4)
    for beat, text in ((0, verse), (32, chorus), (64, chorus)):
        tape.hit(beat, synth.cymbal(0.45), 0.14)
        _tune(tape, beat, synth.square_lead, text, 0.25)
    _tune(tape, 64, synth.vibraphone, verse, 0.16)
    tape.play(96, synth.strings, [*chords[0], _note("A4")], 3, 0.2)
    return tape.mix()


def lounge_jazz():
    eight_bars = """G1 F3 A3 Bb3 D4 | C2 E3 A3 Bb3 D4 | F1 E3 G3 A3 C4 | Bb1 F3 A3 C4 D4 |
        A1 E3 G3 A3 C4 | D2 F3 A3 C4 E4 | G1 F3 A3 Bb3 D4 | C2 E3 G3 Bb3 D4"""
    chords = _chords(eight_bars) * 2 + _chords(eight_bars)[:2] * 2
    head = """D5:1.5 F5:.5 A5:1 G5:1 | E5:1.5 D5:.5 Bb4:2 | A4:.5 C5:.5 E5:.5 G5:2.5 |
        F5:1 D5:.5 A4:2.5 | C5:1.5 E5:.5 G5:1 E5:1 | F5:.5 E5:.5 D5:.5 A4:2.5 |
        Bb4:.5 D5:.5 F5:.5 A5:1.5 G5:1 | E5:3 -:1"""
    tag = "A5:1.5 G5:.5 F5:1 D5:1 | E5:1.5 G5:2.5 | F5:1.5 D5:.5 Bb4:1 A4:1 | G4:2 E5:2 | F5:3"
    tape = synth.Tape(bpm=104, beats=4 * len(chords) + 1, swing=0.16)
    for bar, (root, *chord) in enumerate(chords):
        next_root = chords[(bar + 1) % len(chords)][0]
        tape.play(4 * bar, synth.electric_piano, chord, 1.5, 0.13)
        tape.play(4 * bar + 1.5, synth.electric_piano, chord, 2.3, 0.11)
        tape.hit(4 * bar, synth.kick(), 0.3, reverb=0)
        for step, note in enumerate((root, root + 12, root + 7, next_root + 2)):
            beat = 4 * bar + step
            tape.play(beat, synth.bass, [note], 0.95, 0.45, reverb=0.05)
            tape.hit(beat, synth.cymbal(0.2), 0.045)
            if step % 2:
                tape.hit(beat + 0.5, synth.cymbal(0.12), 0.035)
                tape.hit(beat, synth.snare(), 0.1, reverb=0.4)
    _tune(tape, 0, synth.vibraphone, head, 0.3)
    _tune(tape, 32, synth.flute, head, 0.22)
    _tune(tape, 64, synth.vibraphone, tag, 0.3)
    tape.play(80, synth.electric_piano, chords[2], 3, 0.18)
    return tape.mix()


def folk_waltz():
    eight_bars = """D2 A3 D4 F#4 | G2 B3 D4 G4 | D2 A3 D4 F#4 | A2 A3 C#4 E4 |
        B2 B3 D4 F#4 | G2 B3 D4 G4 | A2 A3 C#4 E4 | D2 A3 D4 F#4"""
    chords = _chords(eight_bars) * 4
    first = """F#5:1.5 E5:.5 D5:1 | B4:2 D5:1 | A4:1 D5:1 F#5:1 | E5:3 |
        F#5:1.5 G5:.5 F#5:1 | G5:1 D5:1 B4:1 | C#5:1.5 D5:.5 E5:1 | D5:3"""
    second = """A5:2 F#5:1 | B5:1.5 A5:.5 G5:1 | A5:1 F#5:1 D5:1 | E5:2 A5:1 |
        B5:1.5 A5:.5 F#5:1 | G5:1.5 A5:.5 B5:1 | A5:1 G5:1 E5:1 | D5:3"""
    tape = synth.Tape(bpm=126, beats=3 * len(chords) + 1)
    for bar, (root, *chord) in enumerate(chords):
        tape.play(3 * bar, synth.bass, [root], 2.8, 0.42, reverb=0.05)
        tape.play(3 * bar, synth.strings, chord, 3, 0.05 if bar < 8 else 0.09)
        tape.hit(3 * bar, synth.kick(), 0.3)
        picked = [root + 12, *chord, chord[1], chord[0]]
        for eighth, note in enumerate(picked):
            tape.play(3 * bar + eighth / 2, synth.guitar, [note], 1.5, 0.22)
            tape.hit(3 * bar + eighth / 2, synth.cymbal(0.03), 0.025 if eighth % 2 else 0.06)
    _tune(tape, 0, synth.flute, f"{first} | {second}", 0.24)
    _tune(tape, 48, synth.guitar, first, 0.4)
    _tune(tape, 72, synth.flute, second, 0.24)
    _tune(tape, 72, synth.vibraphone, first, 0.12)
    tape.play(96, synth.guitar, [*chords[0], _note("D5")], 3, 0.22)
    return tape.mix()


PIECES = [synth_pop, lounge_jazz, folk_waltz]
