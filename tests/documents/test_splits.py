import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evolve.documents import split_documents
from evolve.errors import EvolveError

PUBLISHED = (50, 25, 25)


def corpus(size):
    return [f"{number:016x}" for number in range(size)]


def parts(splits):
    return splits.train, splits.validation, splits.test


@pytest.mark.parametrize(
    ("size", "sizes", "expected"),
    [
        (12, None, (6, 3, 3)),
        (1000, None, (500, 250, 250)),
        (100, PUBLISHED, PUBLISHED),
        (1000, PUBLISHED, PUBLISHED),
        (24, PUBLISHED, (12, 6, 6)),
        (99, PUBLISHED, (50, 25, 24)),
        (24, (8, 8, 8), (8, 8, 8)),
        (15, (8, 8, 8), (5, 5, 5)),
        (9, (8, 8, 8), (3, 3, 3)),
    ],
)
def test_sizes_shrink_in_proportion_and_never_grow(size, sizes, expected):
    assert tuple(map(len, parts(split_documents(corpus(size), 0, sizes=sizes)))) == expected


def test_only_the_seed_and_the_texts_matter():
    shuffled = corpus(100) * 2
    random.Random(0).shuffle(shuffled)
    assert split_documents(iter(shuffled), 7) == split_documents(corpus(100), 7)
    assert set(split_documents(corpus(100), 8).test) != set(split_documents(corpus(100), 7).test)


def test_the_order_is_the_same_in_every_release():
    assert split_documents("abcdefghijkl", 0).test == ["k", "b", "e"]


@pytest.mark.parametrize("sizes", [PUBLISHED, (8, 8, 8)])
@pytest.mark.parametrize("size", [100, 101, 103, 1000])
def test_a_sized_split_is_a_prefix_of_the_whole_one(size, sizes):
    whole, sized = split_documents(corpus(size), 3), split_documents(corpus(size), 3, sizes=sizes)
    assert parts(sized) == tuple(part[:count] for part, count in zip(parts(whole), sizes, strict=True))


def test_seen_documents_fill_training_and_then_validation():
    seen = set(corpus(60))
    splits = split_documents(corpus(100), 0, seen)
    assert [len(seen.intersection(part)) for part in parts(splits)] == [50, 10, 0]


@settings(derandomize=True, max_examples=150, database=None, deadline=None)
@given(st.integers(12, 150), st.integers(0, 150), st.sampled_from([None, PUBLISHED, (8, 8, 8)]))
def test_splits_never_overlap_or_test_on_a_seen_document(size, seen_count, sizes):
    seen = set(corpus(min(seen_count, size - 3)))
    splits = split_documents(corpus(size), 1, seen, sizes)
    chosen = [each for part in parts(splits) for each in part]
    assert len(chosen) == len(set(chosen))
    assert seen.isdisjoint(splits.test)
    assert min(map(len, parts(splits))) >= 3
    assert sizes or len(chosen) == size


@pytest.mark.parametrize(
    ("size", "options", "message"),
    [
        (11, {}, "found 11, and 12 are needed"),
        (8, {"sizes": (8, 8, 8)}, "found 8, and 9 are needed"),
        (100, {"seen": set(corpus(98))}, "seen 98 of the 100 documents, and 3 unseen"),
        (100, {"sizes": (8, 8, 0)}, "at least 3"),
    ],
)
def test_too_few_documents_says_how_many_are_needed(size, options, message):
    with pytest.raises(EvolveError, match=message):
        split_documents(corpus(size), 0, **options)
