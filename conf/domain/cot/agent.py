"""CoT Self-Instruct, the baseline that the loop has to beat: one draft, and no feedback."""


async def run(document, files, task):
    prompt = "\n\n".join([task["brief"], task["form"], files["prompts/challenger.md"]])
    await submit(await ask("challenger", prompt, reading=document["text"], schema=task["schema"]))
