"""Agentic Self-Instruct: draft an example, submit it, and learn from each refusal.

The host provides `ask` and `submit`, and alone decides what is accepted.
"""

import re


async def run(document, files, task):
    failures = []
    while len(failures) < task["rounds"]:
        guidance = await plan(document, files, task, failures) if failures else ""
        drafts = await write(document, files, task, guidance)
        for draft in drafts[: task["rounds"] - len(failures)]:
            report = await submit(draft)
            if report["accepted"]:
                return
            failures.append(report)


async def write(document, files, task, guidance):
    """The challenger reads the document and offers one draft, or several."""
    schema, count = task["schema"], task["drafts"]
    prompt = fill(files["prompts/challenger.md"], brief=task["brief"], rules=task["rules"], guidance=guidance)
    if count > 1:
        prompt += "\n" + fill(files["prompts/several.md"], count=count)
        drafts = {"type": "array", "items": schema, "minItems": count, "maxItems": count}
        schema = {"type": "object", "properties": {"drafts": drafts}, "required": ["drafts"]}
    try:
        reply = await ask("challenger", prompt, reading=document["text"], schema=schema)
    except ValueError as error:
        return [str(error)]  # refused as invalid, which uses up a round
    drafts = reply.get("drafts")
    return drafts if drafts and isinstance(drafts, list) else [reply]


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
    line = f"* {report['draft'].get('question', 'A malformed draft')} ({report['reason']})"
    for solver in ("weak", "strong"):
        if report[solver]:
            line += f" {solver} scores: " + ", ".join([f"{each['score']:.2f}" for each in report[solver]])
    return line


def fill(template, **values):
    """Replace each {{name}} in one pass, so that braces inside a value stay as they are."""
    pieces = re.split(r"\{\{(\w+)\}\}", template)
    return "".join([str(values[piece]) if index % 2 else piece for index, piece in enumerate(pieces)])
