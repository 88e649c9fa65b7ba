"""Marks a short answer in code: it must give the reference, and neither deny it nor offer another."""

import re
import unicodedata
from collections.abc import Set
from itertools import pairwise

from evolve.tasks.autodata import vocabulary
from evolve.text import UNSPACED

_CHINESE_NUMBER = re.compile("[〇零一二两三四五六七八九十百千万亿]+")
_WORD = re.compile(r"(?<!\w)-\d+(?:[.,/]\d+)*|\d+(?:[.,/]\d+)*|\w+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?![a-z\d])|[。！？]|\n\n")
_CLAUSE_END = re.compile(r"[,;](?!\d)|[、，；和或与]|\b(?:and|or)\b")
_SPARE_WORDS = 30  # a response may be a sentence, but not the whole passage


def contains(text: str, phrase: str) -> bool:
    """Whole words only, whatever the case, the punctuation, the articles and the way a number is written."""
    inner, outer = " ".join(_words(phrase)), " ".join(_words(text))
    return bool(inner) and f" {inner} " in f" {outer} "


def matches(response: str, reference: str, question: str, passage: str) -> bool:
    said, wanted = _words(response), _words(reference)
    if len(said) > len(wanted) + _SPARE_WORDS or not contains(response, reference):
        return False
    added = set(said) - {*wanted, *_words(question)}
    if _denies(said, wanted) or (any(map(_is_number, wanted)) and any(map(_is_number, added))):
        return False
    # The response may quote one sentence of the passage: any that holds the answer.
    sources = [each for each in _SENTENCE_END.split(passage) if contains(each, reference)]
    quotable = [_quotable(source, reference) for source in sources] or [set()]
    rest = min((added - each for each in quotable), key=len)
    if rest & (vocabulary.DENIALS | vocabulary.HEDGES):
        return False
    if all(map(_is_number, wanted)):
        return True
    # An answer that is a phrase of the passage can have only the passage's words for rivals.
    rivals = rest & set(_words(passage)) if sources else rest
    return rivals <= vocabulary.FUNCTION_WORDS


def _denies(said: list[str], wanted: list[str]) -> bool:
    """Right before the answer, even a "not" that the question or the passage has denies it."""
    pairs = set(pairwise(said)) - set(pairwise(wanted))
    return any(before in vocabulary.DENIALS and word == wanted[0] for before, word in pairs)


def _quotable(sentence: str, reference: str) -> Set[str]:
    """The sentence's words, less the answer's rivals: the rest of its list, and other names for a name."""
    parts, wanted = _CLAUSE_END.split(sentence), _words(reference)
    size = len(wanted)
    for at, part in enumerate(parts):
        beside_an_item = any(0 < len(_words(each)) <= size + 1 for each in parts[max(at - 1, 0) : at + 2])
        if beside_an_item and wanted in (_words(part)[:size], _words(part)[-size:]):
            sentence = part
    names = re.findall(r"\b[A-Z]\w*", sentence) if reference[0].isupper() else []
    return set(_words(sentence)) - set(map(str.casefold, names))


def _is_number(word: str) -> bool:
    return word.lstrip("-")[0].isdigit() or bool(_CHINESE_NUMBER.fullmatch(word))


def _words(text: str) -> list[str]:
    text = re.sub(r"%|\bper cent\b", " percent ", unicodedata.normalize("NFKC", text).casefold())
    text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", re.sub(r"n['’]t\b", " not", text).replace("−", "-"))
    text = re.sub(f"{_CHINESE_NUMBER.pattern}|{UNSPACED.pattern}", r" \g<0> ", text)
    found = [vocabulary.NUMERALS.get(word, word) for word in _WORD.findall(text)]
    return [word for word in found if word not in ("a", "an", "the")] or found
