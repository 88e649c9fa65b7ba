"""Asks questions through a real gateway, litellm and journal."""

import asyncio

from aiohttp import web

from evolve.journal import Journal
from evolve.models.budget import Budget
from evolve.models.gateway import Gateway, Question
from evolve.models.roster import Roster
from evolve.models.settings import BudgetSettings, ModelSettings


def refusal(status, message="no", **headers):
    return web.json_response({"error": {"message": message}}, status=status, headers=headers)


def with_gateway(folder, work, role="weak", caps=None, **settings):
    async def working():
        journal, limits = Journal(folder / "journal.sqlite", writable=True), caps or BudgetSettings()
        roster = Roster({role: ModelSettings(**{"model": "openai/simulated/weak", **settings})}, limits)
        gateway = Gateway(roster, Budget(limits, journal), journal, 64, seed=0)
        try:
            return await work(gateway)
        finally:
            await gateway.close()
            journal.close()

    return asyncio.run(working())


def ask(folder, url, questions=1, caps=None, read=str, role="weak", **settings):
    """The replies to some questions, asked at once. A failure takes its reply's place."""
    if isinstance(questions, int):
        questions = [Question(role, str(n), f"Question {n}") for n in range(questions)]

    def asking(gateway):
        return asyncio.gather(*(gateway.ask(each, read) for each in questions), return_exceptions=True)

    return with_gateway(folder, asking, role, caps, api_base=url, **settings)
