"""The gateway, through litellm, against a loopback server that misbehaves."""

import asyncio
import random
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest
from aiohttp import web

from evolve.app.compose import compose
from evolve.errors import EvolveError, Unresolved
from evolve.models.endpoint import Endpoint
from evolve.models.gateway import Question
from evolve.models.remote import RemoteModels
from evolve.models.replies import json_object
from evolve.models.roster import Roster
from evolve.models.settings import ROLES, BudgetSettings, ModelSettings
from evolve.models.simulated.server import completion, serving
from tests.models.calling import ask, refusal, with_gateway
from tests.support import SIMULATED, rows, served, stored_bytes

TINY = ("search=paper", "budget.iterations=1", "search.minibatch=3", "split.sizes=[3,3,3]")
CS = "populations/cs"
KEY = "not-a-real-key-0123456789"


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


@pytest.mark.parametrize("preset", ["openai", "anthropic", "gemini", "openrouter", "vllm", "ollama", "mixed"])
def test_presets_are_valid_and_send_no_key_to_a_server_of_ones_own(monkeypatch, preset):
    for provider in ("OPENAI", "ANTHROPIC", "GEMINI", "OPENROUTER"):
        monkeypatch.setenv(f"{provider}_API_KEY", KEY)
    config = compose([f"models={preset}"])
    roster = Roster(config.models_for(ROLES), config.caps)
    assert all(model.price for model in roster.models.values())
    assert all(bool(model.api_base) != bool(model.api_key_env) for model in roster.models.values())


def test_a_role_on_another_provider_does_not_inherit_a_free_price():
    judge = compose(["models=vllm", "models.judge.model=openai/gpt-5.4-mini"]).models_for(["judge"])["judge"]
    assert judge.price is None and judge.api_base is None


def test_a_presets_reasoning_effort_stays_with_its_model():
    def effort(*overrides):
        return compose(["models=openai", *overrides]).models_for(["weak"])["weak"].reasoning_effort

    assert effort() == "none" and effort("models.weak.reasoning_effort=high") == "high"
    assert effort("models.weak.reasoning_effort=null") is effort("models.weak.model=hosted_vllm/mine") is None


def test_faults_in_30_percent_of_replies_change_no_score(evolve, monkeypatch):
    faults = ["429", "500", "hang", "reset", "cut off", "empty", "not JSON", "filtered"]
    complete, attempts, met = RemoteModels.complete, Counter(), set()

    async def choose_a_fault(backend, request):
        """By the call, not by the order of arrival. Only a call that will hang gets a short timeout."""
        attempts[request.seed] += 1
        rng = random.Random(f"{request.seed} {attempts[request.seed]}")
        if request.model.max_tokens > 256 and rng.random() < 0.3:
            met.add(
                fault := rng.choice(
                    [each for each in faults if each != "hang" or attempts[request.seed] == 1]
                )
            )
            changes = {"extra_body": {"fault": fault}, "timeout": 0.2 if fault == "hang" else None}
            request = replace(request, model=request.model.model_copy(update=changes))
        return await complete(backend, request)

    async def misbehave(request, body):
        if not (fault := body.get("fault")):
            return None
        if fault == "hang":
            await asyncio.Event().wait()
        if fault == "reset":
            request.transport.abort()
        if fault in ("429", "500"):
            return refusal(int(fault))
        if fault == "not JSON":
            return web.Response(text="<html>Bad gateway</html>")
        reason = {"cut off": "length", "filtered": "content_filter"}.get(fault)
        return completion("It was about to say", reason) if reason else completion("")

    for name in "calm", "stormy":
        with serving(misbehave, vary=False) as url:
            evolve("run", *served(url), *TINY, f"name={name}", "domain.rounds=1", status=None)
        monkeypatch.setattr(RemoteModels, "complete", choose_a_fault)
    query = "SELECT item, purpose, status, score, summary FROM evaluations ORDER BY 1, 2, 4, 5"
    assert met == set(faults) and rows("populations/stormy", query) == rows("populations/calm", query)


def test_retry_after_is_honoured(tmp_path):
    arrivals = []

    async def throttle(request, body):
        arrivals.append(time.monotonic())
        return refusal(429, **{"Retry-After": "1"}) if len(arrivals) == 1 else None

    with serving(throttle) as url:
        assert "simulated response" in ask(tmp_path, url)[0]
    assert [later - earlier >= 1 for earlier, later in pairwise(arrivals)] == [True]


def test_concurrency_is_bounded_backs_off_and_recovers(tmp_path, monkeypatch):
    endpoints, busy, seen, limits = [], 0, [], []
    eight_at_once = asyncio.Barrier(8)
    monkeypatch.setattr(
        "evolve.models.gateway.Endpoint", lambda most: endpoints.append(Endpoint(most)) or endpoints[0]
    )

    async def overload(request, body):
        nonlocal busy
        busy += 1
        seen.append(busy)
        limits.append(endpoints[0].limit)
        number = len(seen)
        if number <= 8 or 40 < number <= 48:
            await eight_at_once.wait()
        busy -= 1
        return refusal(503) if number <= 20 else None

    with serving(overload) as url:
        assert all(isinstance(reply, str) for reply in ask(tmp_path, url, questions=60, concurrency=8))
    assert (
        max(seen[:8]) == max(seen[40:]) == max(seen) == 8 and max(seen[8:20]) <= 4 and max(limits[8:20]) <= 4
    )


def test_an_outage_is_waited_out(tmp_path):
    arrivals = []

    async def outage(request, body):
        arrivals.append(body)
        return refusal(502) if len(arrivals) <= 25 else None

    with serving(outage) as url:
        assert all(isinstance(reply, str) for reply in ask(tmp_path, url, questions=10))


async def hang(request, body):
    await asyncio.Event().wait()


def test_hung_calls_count_against_the_cap(tmp_path):
    """By the journal: on a slow machine a call may time out before the server has seen it."""
    with serving(hang) as url:
        failures = ask(
            tmp_path, url, 20, BudgetSettings(usd=3.2), price=[0, 1000], max_tokens=1000, timeout=0.2
        )
    assert rows(tmp_path, "SELECT status, usd FROM calls") == [("lost", 1.0)] * 3
    assert {str(failure) for failure in failures} == {"budget.usd"}


def test_a_timeout_grows_with_max_tokens_and_is_retried_once(tmp_path):
    short, long = (ModelSettings(model="openai/any", max_tokens=most) for most in (256, 32000))
    flex = short.model_copy(update={"service_tier": "flex"})
    assert short.seconds_allowed == 600 and long.seconds_allowed > 3200 and flex.seconds_allowed > 900
    with serving(hang) as url:
        [failure] = ask(tmp_path, url, timeout=0.2)
    assert isinstance(failure, Unresolved) and "models.weak.timeout" in str(failure)
    assert rows(tmp_path, "SELECT status FROM calls") == [("lost",)] * 2


def test_a_reply_is_replayed_only_for_the_same_prompt(tmp_path):
    async def echo(request, body):
        return completion(body["messages"][-1]["content"])

    with serving(echo) as url:
        for answer in "old", "new", "old", "new":
            assert ask(tmp_path, url, [Question("judge", "key", answer)], role="judge") == [answer]
    assert rows(tmp_path, "SELECT count(*) FROM calls") == [(2,)]


def test_an_analysis_is_kept_when_the_history_or_max_tokens_has_grown(tmp_path):
    replies = [("Cut", "length"), ("First", "stop"), ("Second", "stop")]

    async def answer(request, body):
        return completion(*replies.pop(0))

    with serving(answer) as url:
        for history, most in ("one edit", 100), ("two edits", 200):
            question = Question("analyzer", "key", history)
            assert ask(tmp_path, url, [question], role="analyzer", max_tokens=most) == ["First"]


@pytest.mark.parametrize("junk", ["No idea.", ""])
def test_a_junk_judge_is_named_and_asked_afresh_once_mended(tmp_path, junk):
    async def answer(request, body):
        return completion(reply)

    with serving(answer) as url:
        reply = junk
        [failure] = ask(tmp_path, url, read=json_object, role="judge")
        assert isinstance(failure, Unresolved) and "the judge's replies" in str(failure)
        reply = '{"met": true}'
        assert ask(tmp_path, url, read=json_object, role="judge") == [{"met": True}]


def test_the_simulated_cache_is_kept_by_schema_and_written_at_a_surcharge(tmp_path):
    async def asking(gateway):
        schemas = [None, None, {"type": "object"}, {"type": "object"}, None, None]
        for number, (schema, tokens) in enumerate(zip(schemas, [2000] * 4 + [1000] * 2, strict=True)):
            await gateway.ask(Question("weak", str(number), "Why", "word" * tokens, schema), str)

    with_gateway(tmp_path, asking, model="simulated/strong")
    input_costs = rows(tmp_path, "SELECT round(usd * 1e6 - 10 * output_tokens) FROM calls ORDER BY id")
    assert [cost for (cost,) in input_costs] == [5000, 400, 5000, 400, 2000, 2000]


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


@pytest.mark.parametrize(
    "key", ["models.strong.extra_body.reasoning_effort", "models.strong.reasoning_effort"]
)
def test_a_new_request_option_is_a_changed_model(evolve, key):
    evolve("run", *SIMULATED, *TINY)
    assert ".".join(key.split(".")[:3]) in evolve("run", *SIMULATED, *TINY, f"{key}=high", status=1).err
