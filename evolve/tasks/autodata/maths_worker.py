"""The process behind maths.py: a line of JSON in, True or False out. It ends itself when time is up."""

import faulthandler
import json
import sys


def equal(reference: str, answer: str) -> bool:
    from math_verify import LatexExtractionConfig, LatexNormalizationConfig, parse, verify

    # The LaTeX grammar alone: math-verify's other extractor hands text to SymPy's eval.
    grammar = [LatexExtractionConfig(normalization_config=LatexNormalizationConfig(units=False))]
    try:
        [wanted], [given] = (
            parse(f"${each}$", grammar, fallback_mode="no_fallback", parsing_timeout=None)
            for each in (reference, answer)
        )
        # It rounds to decimal places, which makes all small quantities equal, so their ratio must agree too.
        return bool(verify(wanted, given, timeout_seconds=None)) and (
            wanted == given or abs(complex((given / wanted).simplify()) - 1) < 1e-9
        )
    except Exception:
        return False


if __name__ == "__main__":
    equal("1", "1")  # imports, which are not timed
    for line in sys.stdin:
        reference, answer, seconds = json.loads(line)
        faulthandler.dump_traceback_later(seconds, exit=True)  # works even while C code holds the GIL
        print(equal(reference, answer), flush=True)
        faulthandler.cancel_dump_traceback_later()
