"""Bytes that chardet alone, whatever its candidates, would turn into the wrong text."""

import pytest

from evolve.decoding import Undecodable, decode


@pytest.mark.parametrize("damage", [b"\xff", b"\xe9 x", b"\x92", b"\xc3 x"])
@pytest.mark.parametrize(
    "line", ["name: café", "What is £5?,5", "It’s 5 °C", "Привет, как дела", "某团队训练了同一个模型。"]
)
def test_utf_8_with_one_bad_byte_is_refused_at_its_line(line, damage):
    with pytest.raises(Undecodable, match=r"line 2 .* save it as UTF-8"):
        decode(f"{line}\n".encode() + damage)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("It’s 5 °C", "cp1252"),
        ("5 µm ± 2", "cp1252"),
        ("某团队在三个数据集上训练了同一个模型。", "gb18030"),
        ("これは日本語の文章です。", "shift_jis"),
        ("Привет, как дела у тебя", "cp1251"),
        ("Zażółć gęślą jaźń, proszę pana, to jest książka", "cp1250"),
    ],
)
def test_a_legacy_encoding_is_read(text, encoding):
    assert decode(text.encode(encoding)) == text
