"""Queries on model calls: replies to replay, and what was spent."""

from dataclasses import dataclass

from evolve.journal.database import Queries
from evolve.journal.records import Call

_UNFINISHED = "evaluation IN (SELECT id FROM evaluations WHERE status = 'started')"


@dataclass(frozen=True)
class Cost:
    usd: float = 0.0
    tokens: int = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.usd + other.usd, self.tokens + other.tokens)

    def __sub__(self, other: "Cost") -> "Cost":
        return Cost(self.usd - other.usd, self.tokens - other.tokens)


@dataclass(frozen=True)
class RoleUse:
    role: str
    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    usd: float
    cut_off: int
    unreadable: int
    failed: int
    lost_usd: float  # the part of `usd` that is assumed: calls with no answer, counted at their most


class Calls(Queries):
    def answered(self, key: str, max_tokens: int, prompt: list[tuple[str, str]] | None = None) -> Call | None:
        """The reply to replay. One to another prompt, or cut off at a lower limit, does not count."""
        where = "key = ? AND reply IS NOT NULL AND (status != 'cut off' OR max_tokens >= ?)"
        calls = list(self._db.select(Call, where, key, max_tokens))
        return next((call for call in calls if prompt in (None, list(map(tuple, call.prompt)))), None)

    def has_answer(self, question: str) -> bool:
        """Whether any sample of it, keyed `question#N`, could be used."""
        where = "key > ? AND key < ? AND status = 'ok' AND reply != ''"
        return bool(self._db.find(Call, where, f"{question}#", f"{question}$"))

    def cost(self) -> Cost:
        return self._cost("1")

    def cost_of_evaluation(self, evaluation: int | None) -> Cost:
        return self._cost("evaluation = ?", evaluation)

    def cost_of_purpose(self, purpose: str) -> Cost:
        return self._cost("evaluation IN (SELECT id FROM evaluations WHERE purpose = ?)", purpose)

    def cost_of_unfinished(self) -> Cost:
        return self._cost(_UNFINISHED)

    def cost_outside_evaluations(self) -> Cost:
        return self._cost("evaluation IS NULL")

    def by_role(self) -> list[RoleUse]:
        """The most expensive first."""
        rows = self._db.rows(
            """SELECT role, model, count(*), sum(input_tokens), sum(output_tokens), total(usd),
                sum(status = 'cut off'), sum(status = 'unreadable'), sum(status IN ('failed', 'lost')),
                total(usd * (status IN ('sent', 'lost')))
            FROM calls GROUP BY role ORDER BY total(usd) DESC, role"""
        )
        return [RoleUse(*row) for row in rows]

    def mark_unanswered_lost(self) -> None:
        self._db.execute("UPDATE calls SET status = 'lost' WHERE status = 'sent'")

    def retire_unusable(self, evaluation: int | None) -> None:
        """A question that got only empty or unreadable replies will be asked anew. They keep their cost."""
        question = "rtrim(key, '0123456789')"  # a key ends in # and the number of the sample
        self._db.execute(
            f"""UPDATE calls SET key = key || '/retired/' || id
            WHERE evaluation = :id AND reply NOT NULL AND status != 'cut off' AND key NOT GLOB '*/retired/*'
                AND {question} NOT IN (SELECT {question} FROM calls
                    WHERE evaluation = :id AND status = 'ok' AND trim(reply, char(9, 10, 13, 32)) != '')""",
            {"id": evaluation},
        )

    def clear(self) -> None:
        """Deletes every call and every stored text, for a journal that holds nothing else."""
        self._db.executescript("DELETE FROM calls; DELETE FROM texts")

    def _cost(self, where: str, *parameters: object) -> Cost:
        query = f"SELECT total(usd), total(input_tokens + output_tokens) FROM calls WHERE {where}"
        [(usd, tokens)] = self._db.rows(query, *parameters)
        return Cost(usd, int(tokens))
