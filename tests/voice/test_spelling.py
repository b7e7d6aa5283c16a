"""A word that is written letter by letter is spoken so."""

import pytest

from backchat.voice.clauses import ClauseSplitter
from backchat.voice.spoken import for_the_ear


@pytest.mark.parametrize("letters", ["A-B-A-C-A", "A-N", "V-I-I-I", "S-T-R-A-W"])
def test_each_letter_has_its_name_and_a_pause_within_one_clause(piper, letters):
    splitter = ClauseSplitter()
    [clause] = splitter.feed(f"It is spelled {letters}.") + splitter.finish()
    spoken = "".join(piper.phonemes(for_the_ear(clause.text))).rstrip(". ").split()
    names = ["".join(piper.phonemes(f"{letter},")).strip(", ") for letter in letters.split("-")]
    assert spoken[-len(names) :] == [f"{name}," for name in names[:-1]] + names[-1:]
