"""Each provider's reply and error bodies, in its own wire format, from a loopback server.

The shapes follow the providers' SDKs, and the errors' words are those of public bug reports.
"""

import copy
import socket
from contextlib import contextmanager

import pytest
from aiohttp import web

from evolve.app.compose import compose
from evolve.errors import EvolveError, Unresolved
from evolve.models import transport
from evolve.models.endpoint import Endpoint
from evolve.models.gateway import Question
from evolve.models.roster import Roster
from evolve.models.settings import BudgetSettings, ModelSettings
from evolve.models.simulated.server import serving
from evolve.tasks.autodata.scoring import _Marks, schema_of
from tests.models.calling import ask, with_gateway
from tests.support import rows

GPT, ROUTER, VLLM = "openai/gpt-6-sol", "openrouter/qwen/qwen3.5-9b", "hosted_vllm/Qwen/Qwen3.5-4B"
CLAUDE, GEMINI = "anthropic/claude-sonnet-5-5", "gemini/gemini-3.8-flash"
BEDROCK, OLLAMA = "bedrock/us.anthropic.claude-sonnet-5-5", "ollama_chat/qwen3.5:4b"
MOST = 1000  # max_tokens; at the price below, a dollar
PRICED = {"price": [0, 1000], "max_tokens": MOST}


def chat(reason="stop", text="Paris", usage=(), choice=(), **more):
    usage = usage if usage is None else {"prompt_tokens": 10, "completion_tokens": 100, **dict(usage)}
    first = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": reason}
    head = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "m"}
    return {**head, "choices": [first | dict(choice)], "usage": usage, **more}


def claude(reason="end_turn", text="Paris", **usage):
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "stop_reason": reason}
    usage = {"input_tokens": 10, "output_tokens": 100, **usage}
    return {**head, "content": [{"type": "text", "text": text}], "usage": usage}


def gemini(reason="STOP", text="Paris"):
    first = {
        "content": {"role": "model", "parts": [{"text": text}]},
        **({"finishReason": reason} if reason else {}),
    }
    usage = {
        "promptTokenCount": 10,
        "candidatesTokenCount": 40,
        "thoughtsTokenCount": 60,
        "totalTokenCount": 110,
    }
    return {"candidates": [first], "usageMetadata": usage}


def bedrock(reason="end_turn", text="Paris"):
    output = {"message": {"role": "assistant", "content": [{"text": text}]}}
    usage = {"inputTokens": 10, "outputTokens": 100, "totalTokens": 110}
    return {"output": output, "stopReason": reason, "usage": usage, "metrics": {"latencyMs": 1}}


def ollama(reason="stop", text="Paris"):
    head = {"model": "m", "message": {"role": "assistant", "content": text}, "done": True}
    return {**head, "done_reason": reason, "prompt_eval_count": 10, "eval_count": 100}


def openai_error(message, kind, code=None):
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


def claude_error(kind, message):
    return {"type": "error", "error": {"type": kind, "message": message}}


def google_error(code, status, message, *details):
    return {"error": {"code": code, "message": message, "status": status, "details": list(details)}}


def google_quota(name):
    return google_error(
        429,
        "RESOURCE_EXHAUSTED",
        QUOTA,
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": name}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.01s"},
    )


FORMS = {
    GPT: chat,
    ROUTER: chat,
    VLLM: chat,
    CLAUDE: claude,
    GEMINI: gemini,
    BEDROCK: bedrock,
    OLLAMA: ollama,
}
QUOTA = "You exceeded your current quota, please check your plan and billing details."
NO_FLEX = openai_error("Resource Unavailable", "resource_unavailable", "resource_unavailable")
TOO_LARGE = (
    "Request too large for gpt-6-sol in organization org-x on tokens per min (TPM): Limit 30000, Requested "
    "38324. The input or output tokens must be reduced in order to run successfully."
)
IN_FLIGHT = {
    "message": "This request would exceed your available credits given your current in-flight requests. "
    "Retry after in-flight requests settle, or add credits.",
    "code": 402,
    "metadata": {"reason": "in_flight_budget_exhausted"},
}
USAGE_LIMIT = (
    "You have reached your specified API usage limits. You will regain access on 2027-02-01 at 00:00 UTC."
)
OUTPUT_LIMIT = "Could not finish the message because max_tokens or model output limit was reached."


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(transport, "_FIRST_BACKOFF", 0)
    monkeypatch.setattr(transport, "_FLEX_BACKOFF", 0)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_REGION_NAME", "us-east-1")


@contextmanager
def answering(*responses):
    """Gives each in turn, then the last again: a body, or a status and a body. Yields what it was sent."""
    sent = []

    async def answer(request, body):
        if request.path.endswith("/api/show"):  # litellm asks Ollama about the model
            return web.json_response({})
        sent.append(copy.deepcopy(body))
        response = responses[min(len(sent), len(responses)) - 1]
        status, content = response if isinstance(response, tuple) else (200, response)
        if content == "drop":
            request.transport.abort()
        respond = web.Response if isinstance(content, str) else web.json_response
        return respond(status=status, **{"text" if isinstance(content, str) else "data": content})

    with serving(answer) as url:
        yield url, sent


def booked(folder):
    return [round(usd, 6) for (usd,) in rows(folder, "SELECT usd FROM calls ORDER BY id")]


@pytest.mark.parametrize("model", FORMS)
def test_a_normal_stop_is_an_answer(tmp_path, model):
    with answering(FORMS[model]()) as (url, _):
        assert ask(tmp_path, url, model=model, **PRICED) == ["Paris"]
    assert booked(tmp_path) == [0.1]


@pytest.mark.parametrize(
    ("model", "body", "cause"),
    [
        (GPT, chat("content_filter"), "content_filter"),
        (GPT, chat(choice={"message": {"role": "assistant", "content": None, "refusal": "No."}}), "refusal"),
        (GPT, chat(None), "no finish reason"),
        (GPT, chat("insufficient_system_resource"), "insufficient_system_resource"),
        (VLLM, chat("abort"), "abort"),
        (VLLM, chat("length"), "the server's own length limit"),
        (ROUTER, chat(choice={"native_finish_reason": "OTHER"}), "other"),
        (CLAUDE, claude("refusal"), "refusal"),
        (CLAUDE, claude("pause_turn"), "pause_turn"),
        (CLAUDE, claude("model_context_window_exceeded"), "model_context_window_exceeded"),
        (CLAUDE, claude("a_future_reason"), "a_future_reason"),
        (GEMINI, gemini("OTHER"), "other"),
        (GEMINI, gemini("RECITATION"), "recitation"),
        (GEMINI, gemini("FINISH_REASON_UNSPECIFIED"), "finish_reason_unspecified"),
        (GEMINI, gemini(None), "no finish reason"),
        (BEDROCK, bedrock("guardrail_intervened"), "guardrail_intervened"),
        (BEDROCK, bedrock("malformed_model_output"), "malformed_model_output"),
        (OLLAMA, ollama("unload"), "unload"),
    ],
)
def test_any_other_stop_is_paid_for_named_and_never_an_answer(tmp_path, model, body, cause):
    question = Question("weak", "key", "Capital?", cut_off_is_final=True)
    with answering(body) as (url, _):
        [failure] = ask(tmp_path, url, [question], model=model, **PRICED)
    assert isinstance(failure, Unresolved) and cause in str(failure) and "the weak" in str(failure)
    assert booked(tmp_path) == [0.1] * 5


def test_a_reply_that_overran_ollamas_context_is_no_answer(tmp_path):
    with answering(ollama()) as (url, _):
        [failure] = ask(tmp_path, url, model=OLLAMA, context_tokens=110)
    assert isinstance(failure, Unresolved) and "models.weak.context_tokens" in str(failure)


REASONED = {"completion_tokens_details": {"reasoning_tokens": 600}}


@pytest.mark.parametrize(
    ("model", "first", "usd"),
    [
        (GPT, chat(usage=None), 1),
        (GPT, chat(usage={"completion_tokens": 0}), 1),
        (GPT, chat(usage={**REASONED, "total_tokens": 710}), 0.7),
        (GPT, chat(usage=REASONED), 0.7),
        (GPT, chat(usage={**REASONED, "completion_tokens": 700, "total_tokens": 710}), 0.7),
        (GPT, (400, openai_error(OUTPUT_LIMIT, "invalid_request_error")), 1),
        (ROUTER, chat(usage={"cost": 0.03}), 0.03),
        (
            ROUTER,
            chat(usage={"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.2}}),
            0.21,
        ),
        # The model may have run.
        *((model, (200, "drop"), 1) for model in FORMS),
        *((model, (504, "<html>Gateway Time-out</html>"), 1) for model in FORMS),
        *((model, (200, "<html>Sign in</html>"), 1) for model in (GPT, CLAUDE, GEMINI)),
        (
            GPT,
            (500, openai_error("The server had an error while processing your request.", "server_error")),
            1,
        ),
        (ROUTER, chat("error"), 1),
        (GPT, (502, "<html>Bad gateway</html>"), 1),
        (GPT, (503, "upstream connect error or disconnect/reset before headers"), 1),
        (GPT, (408, openai_error("Request timed out.", "timeout")), 1),
        (ROUTER, {"error": {"code": 429, "message": "Provider returned error"}}, 1),
        # The provider turned the request away.
        (GPT, (429, openai_error("Rate limit reached for gpt-6-sol", "tokens", "rate_limit_exceeded")), 0),
        (ROUTER, (402, {"error": IN_FLIGHT}), 0),
        (CLAUDE, (529, claude_error("overloaded_error", "Overloaded")), 0),
        (GEMINI, (429, google_quota("GenerateContentInputTokensPerModelPerMinute")), 0),
        (GEMINI, (503, google_error(503, "UNAVAILABLE", "The model is overloaded.")), 0),
        (BEDROCK, (429, {"message": "Too many requests, please wait before trying again."}), 0),
    ],
)
def test_what_a_response_is_booked_at(tmp_path, model, first, usd):
    with answering(first, FORMS[model]()) as (url, sent):
        assert ask(tmp_path, url, model=model, **PRICED) == ["Paris"]
    assert booked(tmp_path)[0] == usd and len(booked(tmp_path)) == len(sent)


@pytest.mark.parametrize(
    ("model", "status", "body", "words"),
    [
        (GPT, 429, openai_error(QUOTA, "insufficient_quota", "insufficient_quota"), "out of credit"),
        (GPT, 429, openai_error(TOO_LARGE, "tokens", "rate_limit_exceeded"), "models.weak.max_tokens"),
        (
            GPT,
            401,
            openai_error("Incorrect API key provided", "invalid_request_error"),
            "refused the API key",
        ),
        (ROUTER, 402, {"error": {"code": 402, "message": "Insufficient credits."}}, "out of credit"),
        (CLAUDE, 400, claude_error("invalid_request_error", USAGE_LIMIT), "spending limit"),
        (
            CLAUDE,
            400,
            claude_error("invalid_request_error", "Your credit balance is too low"),
            "out of credit",
        ),
        (GEMINI, 429, google_quota("GenerateRequestsPerDayPerProjectPerModel"), "quota for the day"),
        (
            GEMINI,
            400,
            google_error(400, "INVALID_ARGUMENT", "API key not valid.", {"reason": "API_KEY_INVALID"}),
            "refused the API key",
        ),
        (OLLAMA, 404, {"error": "model 'qwen3.5:4b' not found"}, "was not found"),
    ],
)
def test_an_error_that_waiting_cannot_mend_stops_at_once(tmp_path, model, status, body, words):
    with answering((status, body)) as (url, _):
        [failure] = ask(tmp_path, url, model=model, **PRICED)
    assert isinstance(failure, EvolveError) and words in str(failure) and booked(tmp_path) == [0]


@pytest.mark.parametrize("model", [GPT, CLAUDE, GEMINI, ROUTER])
def test_a_failure_to_connect_is_free(tmp_path, model):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        [failure] = ask(tmp_path, url, model=model, patience=1e-9, **PRICED)
    assert "no connection" in str(failure) and set(booked(tmp_path)) == {0}


def test_a_request_that_litellm_will_not_send_is_free_and_stops_the_run(tmp_path):
    with answering(chat()) as (url, sent):
        [failure] = ask(tmp_path, url, model="openai/gpt-4o", reasoning_effort="high")
    assert isinstance(failure, EvolveError) and "reasoning_effort" in str(failure)
    assert not sent and booked(tmp_path) == [0]


def test_an_outage_is_waited_out_on_tiny_calls(tmp_path):
    with answering(*[(502, "Bad gateway")] * 6, chat()) as (url, sent):
        assert ask(tmp_path, url, model=VLLM, price=[0, 1], max_tokens=32000) == ["Paris"]
    assert [body["max_tokens"] for body in sent] == [32000, *[256] * 6, 32000]


@pytest.mark.parametrize("status", [408, 504])
def test_a_reply_too_slow_for_the_server_is_bought_twice_at_most(tmp_path, status):
    with answering((status, "Timeout"), chat(), (status, "Timeout")) as (url, sent):
        [failure] = ask(tmp_path, url, model=VLLM, **PRICED)
    assert isinstance(failure, Unresolved) and [body["max_tokens"] for body in sent] == [MOST, 256, MOST]


def test_reasoning_beyond_max_tokens_raises_later_reservations(tmp_path):
    async def one_by_one(gateway):
        for number in range(9):
            await gateway.ask(Question("weak", str(number), "Capital?"), str)

    with (
        answering(chat(usage={"total_tokens": 3010})) as (url, _),
        pytest.raises(Exception, match=r"budget\.usd"),
    ):
        with_gateway(tmp_path, one_by_one, caps=BudgetSettings(usd=8), api_base=url, **PRICED)
    assert booked(tmp_path) == [3, 3]


def thousands(prompt=1, **more):
    return {"prompt_tokens": 1000 * prompt, "completion_tokens": 1000, **more}


@pytest.mark.parametrize(
    ("model", "settings", "body", "usd"),
    [
        (GPT, {}, chat(usage=thousands()), 0.012),
        (GPT, {}, chat(usage=thousands(300)), 1.215),
        (GPT, {}, chat(usage=thousands(prompt_tokens_details={"cache_write_tokens": 1000})), 0.0125),
        (GPT, {}, chat(usage=thousands(prompt_tokens_details={"cached_tokens": 1000})), 0.0102),
        (GPT, {"service_tier": "flex"}, chat(usage=thousands(), service_tier="flex"), 0.006),
        (GPT, {"service_tier": "flex"}, chat(usage=thousands(), service_tier="default"), 0.012),
        (GPT, {"service_tier": "flex"}, chat(usage=thousands()), 0.012),
        (GPT, {"extra_body": {"service_tier": "priority"}}, chat(usage=thousands()), 0.024),
        (CLAUDE, {}, claude(input_tokens=0, output_tokens=1000, cache_creation_input_tokens=1000), 0.0125),
        (
            CLAUDE,
            {"extra_body": {"inference_geo": "us"}},
            claude(input_tokens=1000, output_tokens=1000),
            0.0132,
        ),
        (BEDROCK, {}, bedrock(), 0.001122),
    ],
)
def test_the_listed_tier_that_applies_is_booked(tmp_path, model, settings, body, usd):
    with answering(body) as (url, _):
        assert ask(tmp_path, url, model=model, **settings) == ["Paris"]
    assert booked(tmp_path) == [usd]


def test_the_costliest_tier_is_reserved(tmp_path):
    with answering(chat()) as (url, sent):
        for tier in "flex", "priority":  # 10,000 tokens cost $0.10, half that, or twice that
            cap = BudgetSettings(usd={"flex": 0.09, "priority": 0.19}[tier])
            [failure] = ask(tmp_path, url, caps=cap, model=GPT, max_tokens=10_000, service_tier=tier)
            assert "budget.usd" in str(failure)
    assert not sent


def test_a_region_has_its_own_price(monkeypatch):
    def price(model, **settings):
        roster = Roster({"weak": ModelSettings(model=model, **settings)}, BudgetSettings(usd=1))
        return roster.models["weak"].price.of(0, 1000)

    assert price(GPT, api_base="https://eu.api.openai.com/v1") == pytest.approx(1.1 * price(GPT))
    monkeypatch.setenv("VERTEXAI_LOCATION", "global")
    anywhere = price("vertex_ai/claude-sonnet-5-5")
    monkeypatch.setenv("VERTEXAI_LOCATION", "us-east5")
    assert price("vertex_ai/claude-sonnet-5-5") == pytest.approx(1.1 * anywhere)


@pytest.mark.parametrize("key", ["n", "best_of", "max_tokens", "max_completion_tokens"])
def test_extra_body_cannot_buy_more_than_is_reserved(key):
    config = compose(["models=vllm", f"models.weak.extra_body.{key}=4"])
    with pytest.raises(EvolveError, match=f"models.weak.extra_body.{key}"):
        Roster(config.models_for(["weak"]), config.caps)


@pytest.mark.parametrize(
    ("refusals", "tiers"),
    [
        ([(429, NO_FLEX)], ["flex", "flex"]),
        ([(429, NO_FLEX)] * 3, ["flex", "flex", "flex", "default"]),
        (
            [(400, openai_error("Invalid service_tier argument", "invalid_request_error"))],
            ["flex", "default"],
        ),
        ([(408, openai_error("Request timed out.", "timeout"))], ["flex", "default"]),
    ],
)
def test_flex_falls_back_to_the_standard_tier_and_is_no_outage(tmp_path, monkeypatch, refusals, tiers):
    monkeypatch.delattr(Endpoint, "failed")
    with answering(*refusals, chat()) as (url, sent):
        assert ask(tmp_path, url, model=GPT, service_tier="flex") == ["Paris"]
    assert [body["service_tier"] for body in sent] == tiers


def sent_for(folder, model, schema=None, **settings):
    with answering(FORMS[model](text="{}")) as (url, sent):
        question = Question("weak", "key", "Ask.", "The document.", schema)
        assert ask(folder, url, [question], model=model, **settings) == ["{}"]
    return sent[0]


def test_openai_is_told_to_cache_the_document_and_no_more(tmp_path):
    body = sent_for(tmp_path, GPT)
    assert body["prompt_cache_options"] == {"mode": "explicit"}
    block = {"type": "text", "text": "The document.", "prompt_cache_breakpoint": {"mode": "explicit"}}
    assert [message["content"] for message in body["messages"]] == [[block], "Ask."]


def test_anthropic_is_told_to_cache_the_document(tmp_path):
    assert sent_for(tmp_path, CLAUDE)["system"][0]["cache_control"] == {"type": "ephemeral"}


def test_a_server_of_ones_own_gets_no_field_of_openais(tmp_path):
    assert set(sent_for(tmp_path, VLLM)) == {"model", "messages", "max_tokens"}


@pytest.mark.parametrize("model", [GPT, ROUTER])
def test_the_judges_schema_is_sent_in_strict_form(tmp_path, model):
    body = sent_for(tmp_path, model, schema_of(_Marks), extra_body={"provider": {"sort": "price"}})
    form = body["response_format"]["json_schema"]
    assert form["strict"] is True and "default" not in str(form)
    for part in form["schema"], form["schema"]["$defs"]["_Mark"]:
        assert part["required"] == list(part["properties"]) and part["additionalProperties"] is False
    assert body["provider"] == {"sort": "price", **({"require_parameters": True} if model == ROUTER else {})}


@pytest.mark.parametrize("part", [{"type": "object"}, {"type": "string", "enum": ['a "b"']}])
def test_a_schema_that_strict_mode_would_refuse_is_sent_as_it_is(tmp_path, part):
    schema = {"type": "object", "properties": {"a": part}}
    assert sent_for(tmp_path, GPT, schema)["response_format"]["json_schema"] == {
        "name": "reply",
        "schema": schema,
    }


@pytest.mark.parametrize("given", [{"reasoning_effort": "low"}, {"extra_body": {"reasoning_effort": "low"}}])
@pytest.mark.parametrize(
    ("model", "words"),
    [
        *((model, "'reasoning_effort': 'low'") for model in (GPT, ROUTER, VLLM)),
        (CLAUDE, "'effort': 'low'"),
        (BEDROCK, "'effort': 'low'"),
        (GEMINI, "'thinkingLevel': 'low'"),
        (OLLAMA, "'think': True"),
    ],
)
def test_reasoning_effort_arrives_in_each_providers_form(tmp_path, model, words, given):
    body = str(sent_for(tmp_path, model, **given))
    assert words in body and body.count("reasoning_effort") == words.count("reasoning_effort")


def test_openai_takes_a_temperature_when_reasoning_is_off(tmp_path):
    body = sent_for(tmp_path, GPT, reasoning_effort="none", temperature=0.7)
    assert (body["reasoning_effort"], body["temperature"]) == ("none", 0.7)


@pytest.mark.parametrize(("role", "refused"), [("judge", True), ("weak", False)])
def test_vllm_without_a_reasoning_parser_is_refused_for_roles_with_schemas(tmp_path, role, refused):
    with answering(chat(text="The user wants one word.\n</think>\n\nready")) as (url, _):
        for _ in range(2):  # a restart does not get past it
            try:
                with_gateway(tmp_path, lambda gateway: gateway.check(), role, model=VLLM, api_base=url)
            except EvolveError as error:
                assert refused and "--reasoning-parser" in str(error)
            else:
                assert not refused


def test_a_context_longer_than_the_servers_is_refused(tmp_path):
    async def answer(request, body):
        listing = {"object": "list", "data": [{"id": "Qwen/Qwen3.5-4B", "max_model_len": 32768}]}
        return web.json_response(listing if request.path == "/v1/models" else chat())

    with serving(answer) as url:
        with pytest.raises(EvolveError, match=r"models\.weak\.context_tokens=32768"):
            with_gateway(tmp_path, lambda gateway: gateway.check(), model=VLLM, api_base=url)
        with_gateway(
            tmp_path, lambda gateway: gateway.check(), model=VLLM, api_base=url, context_tokens=32768
        )
