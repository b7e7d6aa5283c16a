import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backchat.language import language_for
from backchat.voice.clauses import LONG_CLAUSE_CHARS, MAX_CLAUSE_CHARS, Clause, ClauseSplitter
from backchat.voice.markup import SET_VOICE, Control

CALL = "<|tool_call>call:set_voice{speaker_id:1}<tool_call|>"


def split(chunks, **options):
    splitter = ClauseSplitter(**options)
    return [item for chunk in chunks for item in splitter.feed(chunk)] + splitter.finish()


@pytest.mark.parametrize(
    "marked",
    [
        "Well,| yes;| it is:| fine.| Really?!| Oh...| right",
        "Dr. Lee said pi is 3.14 at 9 a.m. sharp.| It costs $3.14.| Thanks.",
        "At 8:00 pay $49.95;| 1,200 people came.",
        "Come at 5 p.m.| Bring food at 6 p.m. EST or 7 p.m. Friday.",
        "The U.S. Army is in the U.S.| It is big.",
        "J. K. Rowling met John A. Smith on Main St. near St. Paul's.",
        "Take vitamin C.| Oranges help.| So do I.| Eat one.",
        "No.| 5 is wrong.| It is No. 1 here.",
        "Born on Jan. 15, 1929,| and on May 4,| he left.",
        "Fruit (e.g. figs) etc. is good,| nuts etc.| Eat 2 oz. daily.",
        '"Stop!"| **Note:**| (go on.)| Yes!😀| Good.',
        "## Plan|\n1. Mix|\r\n\r\n### 2. Bake it|\n- Count to 3.| Done",
        "1.| 2.| 3.| 4.",
        "See https://example.com/a.b?c=d,e.| Fine",
        "你好\uff0c|世界。|他说\uff1a|“好\uff01”|走了。",
        "नमस्ते।| كيف حالك؟| جيد",
    ],
)
def test_where_clauses_end(marked):
    assert split(marked.replace("|", "")) == [Clause(text.strip()) for text in marked.split("|")]


def test_other_languages_skip_english_rules():
    clauses = split("Gen. Am 3. Mai z.B. hier. Gut", language=language_for("it"))
    assert [clause.text for clause in clauses] == ["Gen.", "Am 3. Mai z.B. hier.", "Gut"]


@pytest.mark.parametrize("end", [" ", "\n", "<turn|>", "<|im_end|>", "<think>", "<|tool_call>", "<|channel>"])
@pytest.mark.parametrize("text", ["Sure,", "No.", "It costs $3.14.", "Dr. Lee came at 9 a.m. sharp."])
def test_a_clause_leaves_as_soon_as_it_is_known(text, end):
    splitter = ClauseSplitter()
    assert splitter.feed(text) == []
    assert splitter.feed(end) == [Clause(text)]


def test_a_call_keeps_its_place():
    items = split(f"One, two {CALL} three", allow=[SET_VOICE])
    assert items == [Clause("One,"), Clause("two"), Control(CALL), Clause("three")]


def test_pending_never_shows_markup():
    splitter = ClauseSplitter([SET_VOICE])
    for character in "So <think>secret, yes</think>it<pad> <|tool_call>x<tool_call|>is ":
        splitter.feed(character)
        assert "So it is".startswith(splitter.pending)
    assert splitter.pending == "So it is"


def test_finish_makes_a_fresh_start():
    splitter = ClauseSplitter()
    splitter.feed("At 9 a.m. <think>cut")
    assert splitter.finish() == [Clause("At 9 a.m.")]
    assert splitter.feed("1. Go, ") == [Clause("1. Go,")]


def test_a_clause_is_one_printable_line():
    assert split("\ufeff a \t\x00b\x1b\u2028c ") == [Clause("a b"), Clause("c")]


@pytest.mark.parametrize(
    ("text", "limit"), [("word " * 500, LONG_CLAUSE_CHARS + 5), ("x" * 2000, MAX_CLAUSE_CHARS)]
)
def test_text_with_no_punctuation_is_cut_and_none_is_lost(text, limit):
    clauses = [clause.text for clause in split([text])]
    assert max(map(len, clauses)) <= limit
    assert "".join(clauses).replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize("opening", ["", "<", "<think>", "<|tool_call>", '<a b="', '{"a":', "{", "a_"])
@pytest.mark.parametrize("filler", ["x", "x ", " ", "<", "1 "])
def test_what_is_held_stays_small(opening, filler):
    splitter = ClauseSplitter(["*"])
    empty_bytes = len(pickle.dumps(splitter))
    splitter.feed(opening)
    for _ in range(20):
        splitter.feed(filler * (1000 // len(filler)))
    assert len(pickle.dumps(splitter)) < empty_bytes + 2000


FRAGMENTS = st.sampled_from([
    "<|channel>", "<channel|>", "<think>", "</think>", "<|tool_call>", "<tool_call|>", CALL, "<turn|>", "<",
    ">", "<|", '<a b="', '"', "/", " ", " ", " ", "\n", ".", ",", "!", "Dr", "a.m", "U.S",
    '{"name":', "}", "[", "]", "(", ")", "'", "\\", "get_x", "a=", "```", "<|channel|>", "final", "<|end|>",
    "(Friday, May 4, 1999, 1:05 PM)", "is", "<function=", "<Enter>",
    "The", "1", "May 4", "1999", "。", "」", "**", "😀", "\x00", "x" * 254, "word " * 39,
])  # fmt: skip


@settings(max_examples=150)
@given(st.lists(FRAGMENTS | st.text(max_size=2), min_size=5, max_size=40).map("".join), st.integers(2, 40))
def test_chunking_never_matters(stream, size):
    whole = split([stream], allow=["*"])
    assert split(stream, allow=["*"]) == whole
    assert split([stream[at : at + size] for at in range(0, len(stream), size)], allow=["*"]) == whole
    for clause in (item for item in whole if isinstance(item, Clause)):
        assert clause.text.strip().splitlines() == [clause.text]
        assert len(clause.text) <= MAX_CLAUSE_CHARS
