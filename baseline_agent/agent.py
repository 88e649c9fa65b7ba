"""Agentic Self-Instruct: draft an example, submit it, and learn from each refusal.

The host provides `ask` and `submit`, and alone decides what is accepted. The steps `extract` and `screen`
run only in a scaffold that has their prompts.
"""

import asyncio
import re

TEXT = {"type": "string"}


async def run(document, files, task):
    failures = []
    notes = await extract(document, files) if "prompts/extractor.md" in files else ""
    if notes is None:
        return
    left = task["rounds"]
    for _ in range(task["rounds"]):
        guidance = await plan(document, files, task, failures) if failures else ""
        drafts = await challenge(document, files, task, notes, guidance)
        if drafts and "prompts/screen.md" in files:
            drafts = await screen(document, files, task, drafts, failures)
        for draft in drafts:
            report = await submit(draft)
            left -= 1
            if report["accepted"] or not left:
                return
            failures.append(report)


async def extract(document, files):
    """Notes on the document, or None if it is unsuitable."""
    schema = record(notes=TEXT, suitable={"type": "boolean"})
    reply = await ask("orchestrator", files["prompts/extractor.md"], reading=document["text"], schema=schema)
    return reply.get("notes", "") if reply.get("suitable") else None


async def challenge(document, files, task, notes, guidance):
    """Each challenger reads the document and offers one draft, or several."""
    template, count = files["prompts/challenger.md"], task["challengers"]
    prompts = [fill(template, brief=task["brief"], rules=task["rules"], notes=notes, guidance=guidance)]
    if count > 1:
        parts = [fill(files["prompts/parallel.md"], number=n + 1, count=count) for n in range(count)]
        prompts = [prompts[0] + "\n" + part for part in parts]
    offers = await asyncio.gather(*[write(document, files, task, prompt) for prompt in prompts])
    return [draft for offer in offers for draft in offer]


async def write(document, files, task, prompt):
    schema, count = task["schema"], task["drafts"]
    if count > 1:
        prompt += "\n" + fill(files["prompts/several.md"], count=count)
        schema = record(drafts={"type": "array", "items": schema, "minItems": count, "maxItems": count})
    try:
        reply = await ask("challenger", prompt, reading=document["text"], schema=schema)
    except ValueError:  # the host has noted why
        return []
    return reply["drafts"] if isinstance(reply.get("drafts"), list) else [reply]


async def screen(document, files, task, drafts, failures):
    """The drafts that the orchestrator finds promising, best first. Finding none is a failure."""
    listed = "\n\n".join([f"Draft {n + 1}: {draft}" for n, draft in enumerate(drafts)])
    prompt = fill(files["prompts/screen.md"], brief=task["brief"], rules=task["rules"], drafts=listed)
    schema = record(assessment=TEXT, promising={"type": "array", "items": {"type": "integer"}})
    reply = await ask("orchestrator", prompt, reading=document["text"], schema=schema)
    chosen = [drafts[n - 1] for n in reply.get("promising", []) if n in range(1, len(drafts) + 1)]
    if not chosen:
        failures.append({"verdict": "screened out", "reason": reply.get("assessment"), "draft": {}})
    return chosen


async def plan(document, files, task, failures):
    """The orchestrator turns every failure so far into instructions for the next draft."""
    groups = {}
    for report in failures:
        groups.setdefault(report["verdict"], []).append(describe(report))
    summary = "\n\n".join([f"## {verdict}\n" + "\n".join(lines) for verdict, lines in groups.items()])
    prompt = fill(files["prompts/orchestrator.md"], rules=task["rules"], failures=summary)
    advice = await ask("orchestrator", prompt, reading=document["text"])
    return fill(files["prompts/retry.md"], failures=summary, advice=advice)


def describe(report):
    line = f"* {report['draft'].get('question', 'No usable draft')} ({report['reason']})"
    for solver in ("weak", "strong"):
        if report.get(solver):
            line += f" {solver} scores: " + ", ".join([f"{each['score']:.2f}" for each in report[solver]])
    return line


def record(**fields):
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def fill(template, **values):
    """Replace each {{name}} in one pass, so that braces inside a value stay as they are."""
    pieces = re.split(r"\{\{(\w+)\}\}", template)
    return "".join([str(values[piece]) if index % 2 else piece for index, piece in enumerate(pieces)])
