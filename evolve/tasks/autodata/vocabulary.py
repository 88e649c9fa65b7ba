"""The English and Chinese words that `matching` knows. Each Chinese character is a word."""


def _split(words: str) -> list[str]:
    return words.split()


_ENGLISH_NUMERALS = _split(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty"
)
_CHINESE_NUMERALS = _split(
    "零 一 二 三 四 五 六 七 八 九 十 十一 十二 十三 十四 十五 十六 十七 十八 十九 二十"
)
NUMERALS = {
    name: str(number) for names in (_ENGLISH_NUMERALS, _CHINESE_NUMERALS) for number, name in enumerate(names)
} | {"两": "2"}

DENIALS = frozenset(_split("not no never neither nor cannot except wrong incorrect false 不 没 非 无 错"))
HEDGES = frozenset(_split("or either than least most 或"))
FUNCTION_WORDS = frozenset(
    _split(
        "answer final correct according passage text says states i think so therefore "
        "it its they their them he his she her we our this that these those there which who s "
        "is are was were be been being has have had do does did will would can called use uses used using "
        "in on at of to from by for with as into about "
        "答 案 最 终 正 确 根 据 文 中 所 以 因 此 是 为 的 了 在 于 位 它 他 她 们 这 那 个 就 应 该 叫 用"
    )
)
