"""Tables and lists of counts that several commands print."""

from collections.abc import Mapping, Sequence

from rich.table import Table

from evolve.journal import RoleUse
from evolve.report.terminal import dollars


def counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items()) or "none"


def table(*columns: str, left: int = 1) -> Table:
    made = Table(box=None, pad_edge=False)
    for position, column in enumerate(columns):
        made.add_column(column, justify="left" if position < left else "right", overflow="fold")
    return made


def cost_table(roles: Sequence[RoleUse]) -> Table:
    costs = table("role", "calls", "tokens in", "tokens out", "cut off", "unreadable", "failed", "dollars")
    for use in roles:
        rates = (f"{count / use.calls:.0%}" for count in (use.cut_off, use.unreadable, use.failed))
        counts = (f"{count:,}" for count in (use.calls, use.input_tokens, use.output_tokens))
        costs.add_row(use.role, *counts, *rates, dollars(use.usd))
    costs.add_row("all", *[""] * 6, dollars(sum(use.usd for use in roles)))
    if lost := sum(use.lost_usd for use in roles):
        costs.caption = f"Includes {dollars(lost)} assumed for calls that got no answer."
    return costs
