import pytest
from hypothesis import given
from hypothesis import strategies as st

from airsift_dsp.speech.gate import Gate, Vote


def kept(chunks, **options):
    votes = {
        "S": Vote(True),
        ".": Vote(False),
        "?": Vote(None),
        "h": Vote(False, firm=True),
        "D": Vote(True, keep=False),
        "R": Vote(False, keep=True),
    }
    gate = Gate(**options)
    verdicts = gate(votes[chunk] for chunk in chunks) + gate.flush()
    return "".join("k" if verdict.kept else "." for verdict in verdicts)


@pytest.mark.parametrize(
    ("chunks", "options", "expected"),
    [
        ("...SS...", {}, "..kkkk.."),
        ("...S...", {}, "......."),
        ("...S...", {"filter_isolated": False}, "..kkk.."),
        ("SS.SS..", {"pad": False}, "kkkkk.."),
        ("S...S", {"pad": False}, "k...k"),
        ("..S.S..", {"pad": False}, "...k..."),
        ("..SS?", {"pad": False}, "..kkk"),
        ("SS..?", {"pad": False}, "kk..."),
        ("SShSS", {"pad": False}, "kk.kk"),
        ("SSDDSS", {}, "kk..kk"),
        ("..DD..", {}, "......"),
        ("..R..", {}, "..k.."),
        ("", {}, ""),
    ],
)
def test_known_cases(chunks, options, expected):
    assert kept(chunks, **options) == expected


def test_a_patient_gate_can_be_revised_for_two_votes_and_the_padding_follows():
    gate = Gate(filter_isolated=False)
    gate.patient = True
    assert gate([Vote(False), Vote(True)]) == []
    gate.revise([None, False])
    verdicts = gate([Vote(False), Vote(False)])
    gate.revise([None, True])
    assert [verdict.kept for verdict in verdicts + gate.flush()] == [False, False, False, True]


@given(st.lists(st.booleans(), max_size=30), st.booleans(), st.booleans())
def test_online_gate_equals_the_definition_and_is_prompt(raw, filter_isolated, pad):
    speech = list(raw)
    for k in range(1, len(raw) - 1):
        if filter_isolated and raw[k - 1] == raw[k + 1]:
            speech[k] = raw[k - 1]
    expected = [
        (speech[k], speech[k] != raw[k], any(speech[max(0, k - pad) : k + pad + 1]))
        for k in range(len(raw))
    ]
    gate = Gate(filter_isolated=filter_isolated, pad=pad)
    for _ in range(2):  # a flush starts afresh
        verdicts = []
        for count, vote in enumerate(raw, 1):
            verdicts += gate([Vote(vote)])
            assert len(verdicts) == max(0, count - filter_isolated - pad)
        assert [(v.speech, v.overruled, v.kept) for v in verdicts + gate.flush()] == expected
