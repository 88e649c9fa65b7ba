"""The gateway, through litellm, against a loopback server that misbehaves."""

import asyncio
import random
import time
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

import pytest
from aiohttp import web

from evolve.app.compose import compose
from evolve.errors import EvolveError
from evolve.journal import Journal
from evolve.models.budget import Budget
from evolve.models.gateway import Gateway, Question
from evolve.models.roster import Roster
from evolve.models.settings import ROLES, BudgetSettings, ModelSettings
from evolve.models.simulated.server import completion, serving
from tests.support import SIMULATED, rows, served, stored_bytes

TINY = ("search=paper", "budget.iterations=1", "search.minibatch=3", "split.sizes=[3,3,3]")
CS = "populations/cs"
KEY = "not-a-real-key-0123456789"


def refusal(status, message="no", **headers):
    return web.json_response({"error": {"message": message}}, status=status, headers=headers)


def ask(folder, url, questions=1, caps=None, **settings):
    """The replies to some questions, asked at once."""

    async def asking():
        journal, limits = Journal(folder / "journal.sqlite", writable=True), caps or BudgetSettings()
        model = ModelSettings(model="openai/simulated/weak", api_base=url, **settings)
        gateway = Gateway(Roster({"weak": model}, limits), Budget(limits, journal), journal, 64, seed=0)
        try:
            asked = [gateway.ask(Question("weak", str(n), f"Question {n}"), str) for n in range(questions)]
            return await asyncio.gather(*asked, return_exceptions=True)
        finally:
            await gateway.close()
            journal.close()

    return asyncio.run(asking())


def test_each_role_reaches_its_own_endpoint_with_its_own_key_and_settings(evolve, monkeypatch):
    heard, overrides = {role: set() for role in ROLES}, []
    with ExitStack() as servers:
        for role in ROLES:

            async def listen(request, body, role=role):
                heard[role].add((body["model"], request.headers["Authorization"], body["top_k"]))

            monkeypatch.setenv(f"KEY_{role.upper()}", f"key-of-{role}")
            overrides += served(servers.enter_context(serving(listen)), [role])[len(SIMULATED) :]
            overrides += [
                f"models.{role}.api_key_env=KEY_{role.upper()}",
                f"models.{role}.extra_body.top_k={len(role)}",
            ]
        evolve("run", *SIMULATED, *overrides, *TINY)
    assert heard == {role: {(f"simulated/{role}", f"Bearer key-of-{role}", len(role))} for role in ROLES}
    assert {role for (role,) in rows(CS, "SELECT role FROM calls WHERE usd > 0")} == set(ROLES)


@pytest.mark.parametrize("preset", ["openai", "anthropic", "openrouter", "vllm", "ollama", "mixed"])
def test_presets_are_valid_and_send_no_key_to_a_server_of_ones_own(monkeypatch, preset):
    for provider in ("OPENAI", "ANTHROPIC", "OPENROUTER"):
        monkeypatch.setenv(f"{provider}_API_KEY", KEY)
    config = compose([f"models={preset}"])
    roster = Roster(config.models_for(ROLES), config.caps)
    assert all(model.price for model in roster.models.values())
    assert all(bool(model.api_base) != bool(model.api_key_env) for model in roster.models.values())


def test_a_role_on_another_provider_does_not_inherit_a_free_price():
    judge = compose(["models=vllm", "models.judge.model=openai/gpt-5.4-mini"]).models_for(["judge"])["judge"]
    assert judge.price is None and judge.api_base is None


def test_faults_in_30_percent_of_replies_change_no_score(evolve):
    rng, met = random.Random(0), set()

    async def misbehave(request, body):
        if rng.random() > 0.3 or body["max_tokens"] <= 256:
            return None
        fault = rng.choice(["429", "500", "hang", "reset", "cut off", "empty", "not JSON"])
        met.add(fault)
        if fault == "hang":
            await asyncio.sleep(30)
        if fault == "reset":
            request.transport.abort()
        if fault in ("429", "500"):
            return refusal(int(fault))
        if fault == "not JSON":
            return web.Response(text="<html>Bad gateway</html>")
        return completion("It was about to say", "length") if fault == "cut off" else completion("")

    for name, interference in ("calm", None), ("stormy", misbehave):
        with serving(interference, vary=False) as url:
            evolve(
                "run",
                *served(url),
                *TINY,
                f"name={name}",
                "models.default.timeout=1",
                "domain.rounds=1",
                status=None,
            )
    query = "SELECT item, purpose, status, score, summary FROM evaluations ORDER BY 1, 2, 4, 5"
    assert len(met) == 7 and rows("populations/stormy", query) == rows("populations/calm", query)


def test_retry_after_is_honoured(tmp_path):
    arrivals = []

    async def throttle(request, body):
        arrivals.append(time.monotonic())
        return refusal(429, **{"Retry-After": "1"}) if len(arrivals) == 1 else None

    with serving(throttle) as url:
        assert "simulated response" in ask(tmp_path, url)[0]
    assert [later - earlier >= 1 for earlier, later in pairwise(arrivals)] == [True]


def test_concurrency_is_bounded_backs_off_and_recovers(tmp_path):
    busy, seen = 0, []

    async def overload(request, body):
        nonlocal busy
        busy += 1
        seen.append(busy)
        number = len(seen)
        await asyncio.sleep(0.15)
        busy -= 1
        return refusal(503) if 8 < number <= 28 else None

    with serving(overload) as url:
        assert all(isinstance(reply, str) for reply in ask(tmp_path, url, questions=60, concurrency=8))
    assert max(seen[:8]) == max(seen[40:]) == max(seen) == 8 and max(seen[20:28]) <= 4


def test_an_outage_is_waited_out(tmp_path):
    began = []

    async def outage(request, body):
        began.append(time.monotonic())
        return refusal(502) if began[-1] < began[0] + 1.5 else None

    with serving(outage) as url:
        assert all(isinstance(reply, str) for reply in ask(tmp_path, url, questions=10))


def test_hung_calls_count_against_the_cap(tmp_path):
    calls = []

    async def hang(request, body):
        calls.append(body)
        await asyncio.sleep(30)

    with serving(hang) as url:
        ask(tmp_path, url, 20, BudgetSettings(usd=3.5), price=[0, 1000], max_tokens=1000, timeout=0.5)
    assert 0 < len(calls) <= 3


def test_reasoning_is_stripped(tmp_path):
    async def think(request, body):
        return completion("\n<think>Let me see.</think>\n\nParis")

    with serving(think) as url:
        assert ask(tmp_path, url) == ["Paris"]


@pytest.mark.parametrize(
    ("status", "message", "words"),
    [
        (401, "revoked", "refused the API key"),
        (429, "insufficient_quota", "out of credit"),
        (503, "down", "keeps failing"),
    ],
)
def test_a_lasting_failure_stops_the_run_by_name_and_it_resumes(
    evolve, monkeypatch, tmp_path, status, message, words
):
    monkeypatch.setenv("MY_KEY", KEY)
    answered, broken = 0, True

    async def fail(request, body):
        nonlocal answered
        if broken and answered >= 20:
            return refusal(status, f"{message}: {request.headers['Authorization']} at {request.url}")
        answered += 1
        return None

    with serving(fail) as url:
        url = url.replace("/v1", "/url-password-0123456789/v1")
        keys = [f"models.{role}.api_key_env=MY_KEY" for role in ROLES]
        run = ("run", *served(url), *TINY, *keys, "models.default.patience=0.5")
        error = evolve(*run, status=1).err
        broken = False
        evolve(*run, status=None)
    assert words in error
    assert rows(CS, "SELECT DISTINCT status FROM evaluations") == [("scored",)]
    assert rows(CS, "SELECT count(*) FROM calls WHERE reply IS NOT NULL") == [(answered,)]
    everything = error.encode() + b"".join(
        stored_bytes(path) for path in Path(CS).rglob("*") if path.is_file()
    )
    assert KEY.encode() not in everything and b"url-password" not in everything


def test_a_wrong_model_name_shows_in_the_first_tiny_call_and_can_be_mended(evolve):
    async def know(request, body):
        return refusal(404, "no such model") if "typo" in body["model"] else None

    with serving(know) as url:
        run = ("run", *served(url), *TINY)
        assert "models.strong" in evolve(*run, "models.strong.model=openai/simulated/typo", status=1).err
        assert rows(CS, "SELECT max(max_tokens) FROM calls") == [(256,)]
        evolve(*run, status=None)
    assert rows(CS, "SELECT 1 FROM evaluations")


@pytest.mark.parametrize(
    "override",
    [
        f"models.weak.api_key={KEY}",
        f"models.weak.api_key_env={KEY}",
        KEY,
        f"+key={KEY}",
        f"models.weak.api_base=http://me:{KEY}@localhost/v1",
    ],
)
def test_a_key_typed_as_a_setting_is_refused_and_not_repeated(override):
    with pytest.raises(EvolveError) as refused:
        config = compose(["models=vllm", override])
        Roster(config.models_for(ROLES), config.caps)
    assert KEY[:12] not in str(refused.value)


def test_one_providers_key_is_not_sent_to_another(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    config = compose(["models=openai", "models.default.model=anthropic/claude-haiku-4-5"])
    with pytest.raises(EvolveError, match="OPENAI_API_KEY would be sent to anthropic"):
        Roster(config.models_for(["strong"]), config.caps)


@pytest.mark.parametrize("preset", ["simulated", "local"])
def test_a_paid_model_in_a_free_preset_has_its_own_price_and_the_default_cap(preset):
    config = compose([f"models={preset}", "models.judge.model=openai/gpt-5.4-mini"])
    assert config.caps.usd == 20 and config.models_for(["judge"])["judge"].price is None


def test_an_analyzer_that_keeps_failing_is_named(evolve):
    async def refuse(request, body):
        return refusal(400, "too long") if body["max_tokens"] > 256 else None

    with serving(refuse) as url:
        assert "models.analyzer keeps failing" in evolve("run", *served(url, ["analyzer"]), status=1).err


def test_a_new_request_option_is_a_changed_model(evolve):
    evolve("run", *SIMULATED, *TINY)
    changed = evolve("run", *SIMULATED, *TINY, "models.strong.extra_body.reasoning_effort=high", status=1)
    assert "models.strong.extra_body" in changed.err
