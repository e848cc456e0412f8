"""Each language's record, by its own samples."""

import re
from dataclasses import fields

import pytest

from alertd.mailer.kinds import grouping
from alertd.mailer.kinds.origin import Origin
from alertd.mailer.kinds.samples import describe
from alertd.model import Event, SourceName
from alertd.text.languages import LANGUAGES, compiled
from alertd.text.parts import parts_of

SAMPLES = [
    pytest.param(language, text, id=f"{language.name}-{number}")
    for language in LANGUAGES
    for number, text in enumerate(language.samples)
]
NO_PATTERNS = {"name", "samples", "extensions", "missing_key"}
each_language = pytest.mark.parametrize("language", LANGUAGES, ids=lambda each: each.name)


def title(text):
    return describe(Origin(SourceName("watch.a"), "a"), Event(text))[0]


@pytest.mark.parametrize(("language", "text"), SAMPLES)
def test_a_sample_has_its_title(language, text):
    assert title(text) == language.samples[text]
    assert title(text.replace("\n", "\r\n")) == language.samples[text]


@pytest.mark.parametrize(("language", "text"), SAMPLES)
def test_a_sample_is_read_as_its_own_language(language, text):
    parts = parts_of(text)
    assert {frame.language for frame in parts.frames or [parts.place]} == {language.name}


@pytest.mark.parametrize(("language", "text"), SAMPLES)
def test_another_file_is_another_kind(language, text):
    parts = parts_of(text)
    own = parts.place or next(frame for frame in parts.frames if frame.is_own)
    assert grouping.shape(text.replace(own.file_name, f"z{own.file_name}")) != grouping.shape(text)


@pytest.mark.parametrize(("language", "text"), SAMPLES)
def test_a_cut_anywhere_leaves_a_kind_and_a_title(language, text):
    for end in range(1, len(text), 7):
        for rest in (text[:end], text[end:]):
            assert title(rest)
            assert grouping.shape(rest) != grouping.shape("Stock is low")


@each_language
def test_its_patterns_compile(language):
    values = (getattr(language, f.name) for f in fields(language) if f.name not in NO_PATTERNS)
    for value in (each for each in values if not isinstance(each, bool)):
        for pattern in [value] if isinstance(value, str) else value:
            assert isinstance(compiled(pattern), re.Pattern)
