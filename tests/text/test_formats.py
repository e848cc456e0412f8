"""Each format's and each wrapper's own samples."""

from pathlib import Path

import pytest

from alertd.text import wrappers
from alertd.text.languages import LANGUAGES
from alertd.text.recognising import EVERY_FORMAT, Recogniser
from alertd.text.whole_texts import entries_in, entry_of

SAMPLES = [
    pytest.param(each, sample, id=f"{each.name}-{number}")
    for each in EVERY_FORMAT.values()
    for number, sample in enumerate(each.samples)
]
WRAPPED = [
    pytest.param(wrapper, sample, id=f"{wrapper.name}-{number}")
    for wrapper in wrappers.WRAPPERS
    for number, sample in enumerate(wrapper.samples)
]
TRACES = [pytest.param(text, id=each.name) for each in LANGUAGES for text in each.samples]


@pytest.mark.parametrize(("of", "sample"), SAMPLES)
def test_a_sample_is_one_entry_of_its_format(of, sample):
    first = sample.text.partition("\n")[0]
    assert Recogniser().head_of(first).format is of
    assert Recogniser(only=of.name).head_of(first).format is of
    [entry] = entries_in(sample.text)
    assert (entry.level and str(entry.level), entry.message) == sample[1:]
    assert entry_of(sample.text).message == sample.message


def test_the_manual_names_each_format():
    manual = (Path(__file__).parents[2] / "docs" / "entries.md").read_text()
    assert [name for name in EVERY_FORMAT if f"`{name}`" not in manual] == []


def test_each_has_a_sample():
    assert all(each.samples for each in (*EVERY_FORMAT.values(), *wrappers.WRAPPERS, *LANGUAGES))


@pytest.mark.parametrize(("wrapper", "sample"), WRAPPED)
def test_a_wrapper_comes_off(wrapper, sample):
    inside = wrappers.unwrap(sample)
    assert (inside.wrappers, inside.text) == ((wrapper,), "  inside")


@pytest.mark.parametrize("trace", TRACES)
def test_a_trace_is_one_entry(trace):
    texts = ["listening", trace, "GET /cart 200", trace]
    assert [entry.text for entry in entries_in("\n".join(texts))] == texts
