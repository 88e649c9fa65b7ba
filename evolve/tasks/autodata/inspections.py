"""What the verifier and the loop judge reply."""

from typing import Literal

from pydantic import BaseModel, StrictBool


class Inspection(BaseModel):
    problems: str
    grounded: StrictBool
    no_leak: StrictBool
    needs_reasoning: StrictBool
    fair_marking: StrictBool
    no_instructions: StrictBool
    fits_brief: StrictBool


class PassageInspection(BaseModel):
    """All that a very small model can be asked. Code checks the rest of a question on a passage."""

    grounded: StrictBool


class Ruling(BaseModel):
    reason: str
    verdict: Literal["accepted", "too easy", "too hard", "failed on strong", "too little spread"]
