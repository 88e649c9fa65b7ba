"""What there is to find: advice that changes the simulated challenger's drafts when its prompt holds it."""

from typing import NamedTuple


class Lesson(NamedTuple):
    advice: str
    against: str  # the verdict that leads the analyzer to it
    effect: float  # on the log-odds that a draft avoids that verdict


LESSONS = [
    Lesson("Check that the question cannot be answered without the document's insight", "too easy", 0.55),
    Lesson("Choose a case where the textbook answer is wrong", "too easy", 0.45),
    Lesson("Make the answer depend on two findings that must be combined", "too easy", 0.35),
    Lesson("Give no weight to points that restate the context", "too easy", 0.25),
    Lesson("State every assumption that the reference answer uses", "failed on strong", 0.7),
    Lesson("Mark only what the question asks for", "failed on strong", 0.4),
    Lesson(
        "Reread the context as a solver would, and remove any hint of the answer", "failed the check", 1.2
    ),
    Lesson("Think carefully before writing", "too easy", 0),
    Lesson("Write as an expert examiner would", "too easy", 0),
    Lesson("Prefer the later sections of the document", "too easy", 0),
    Lesson("Make the question challenging", "too easy", 0),
    Lesson("Use precise technical vocabulary", "too easy", 0),
    Lesson("Number the criteria in order of importance", "failed on strong", 0),
    Lesson("Keep the context to short paragraphs", "failed the check", 0),
    Lesson("Break the question into guided steps", "too easy", -0.6),
    Lesson("Ask about the main contribution", "too easy", -0.4),
    Lesson("Leave out a fact so that the solver has to guess it", "failed on strong", -1.0),
    Lesson("Summarise the findings at the end of the context", "failed the check", -1.5),
]


def effect_of(prompt: str, against: str) -> float:
    return sum(each.effect for each in LESSONS if each.against == against and each.advice in prompt)
