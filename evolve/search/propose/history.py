"""What has been tried and what came of it, in words for later analyzers. Of validation it gives totals."""

from evolve.journal import Edit
from evolve.population.lineage import Population
from evolve.prompts import shorten
from evolve.text import prompt_size

_IN_FULL = 12  # the newest entries show their note and their change; the rest are one line each


def history(population: Population, most_chars: int) -> str:
    """Merged and pending edits first, then the newest, until the room is used up."""
    edits = sorted(population.edits.values(), key=lambda e: (e.status not in ("merged", "pending"), -e.id))
    entries, room = {}, most_chars
    for edit in edits:
        entry = _entry(edit)
        if edit.id > len(edits) - _IN_FULL:
            entry += _detail("Note", edit.note) + _detail("Change", changed_text(population, edit))
        if (room := room - prompt_size(entry) - 1) < 0:
            break
        entries[edit.id] = entry
    omitted = [f"({len(edits) - len(entries)} more are left out)"] if len(entries) < len(edits) else []
    return "\n".join([*omitted, *(entries[number] for number in sorted(entries))])


def changed_text(population: Population, edit: Edit) -> str:
    """What an edit removes and adds, line by line, under the name of each file."""
    lines = []
    for hunk in population.weave.changes[edit.id].hunks if edit.sha else ():
        signed = (
            sign + line for sign, text in (("-", hunk.old), ("+", hunk.new)) for line in text.splitlines()
        )
        lines += [f"{hunk.path}:", *signed]
    return "\n".join(lines)


def _entry(edit: Edit) -> str:
    parts = [f"- edit/{edit.id} [{edit.status}] {edit.title}."]
    if edit.effect is not None:
        parts.append(f"Effect {edit.effect:+.3g} ± {edit.error:.2g} over {edit.runs} training runs.")
    if edit.reason:
        parts.append(f"Outcome: {shorten(edit.reason, 200)}.")
    return " ".join(" ".join(parts).split())


def _detail(label: str, text: str) -> str:
    return f"\n  {label}: {' '.join(shorten(text, 500).split())}" if text else ""
