"""Real inference with SmolLM2-135M-Instruct. Needs the `local` extra, and downloads 270 MB once."""

import asyncio
import json
import threading

import pytest

from evolve.errors import EvolveError, Unresolved
from evolve.models.backend import Request
from evolve.models.backends import open_backend
from evolve.models.settings import ModelSettings
from tests.support import CORPUS, git, rows

pytestmark = pytest.mark.slow

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
STORY = "Tell a long story about a lighthouse."


def request(prompt, schema=None, seed=0, **settings):
    model = ModelSettings(**{"model": f"local/{NAME}", "temperature": 0, "max_tokens": 12, **settings})
    return Request(model, [{"role": "user", "content": prompt}], schema, seed)


@pytest.fixture(scope="module")
def complete():
    """Sends requests at once. Returns their replies, or their errors."""
    backend = open_backend("local")

    async def together(requests):
        return await asyncio.gather(*map(backend.complete, requests), return_exceptions=True)

    yield lambda *requests: asyncio.run(together(requests))
    asyncio.run(backend.close())


def test_the_command_runs_both_loops_quietly(spawn, tmp_path):
    small = "split.sizes=[3,3,3]", "search.minibatch=3", "search.trajectories=1", "budget.iterations=1"
    process = spawn(
        "run", f"documents={CORPUS}", "models=local", f"models.default.model=local/{NAME}", *small
    )
    out, err = process.communicate()
    population = tmp_path / "populations" / "passage"
    # So small a challenger seldom gets an example accepted, and the command must then say so.
    accepted = rows(population, "SELECT 1 FROM evaluations WHERE score = 1")
    assert process.returncode == (0 if accepted else 1), err
    assert accepted or "no example was accepted" in err
    assert not any(noise in (out + err).lower() for noise in ("warning", "loading weights", "simulated"))

    roles = {role for (role,) in rows(population, "SELECT role FROM calls WHERE status = 'ok'")}
    assert roles >= {"challenger", "orchestrator", "analyzer", "implementer"}
    assert rows(population, "SELECT total(usd) FROM calls") == [(0,)]
    assert git(population, "diff", "--numstat", "baseline", "edit/1") == "1\t0\tprompts/challenger.md"
    assert rows(population, "SELECT pairs FROM mutants WHERE parent IS NOT NULL") == [(3,)]


def test_a_batch_answers_each_request_as_if_it_were_alone(complete):
    requests = [
        request("What is the capital of France?", max_tokens=7),
        request(STORY, max_tokens=3),
        request("Answer briefly, in just one sentence, and politely: what is the capital of Italy?"),
    ]
    france, story, italy = complete(*requests)
    assert france.text == "The capital of France is Paris."
    assert "Rome" in italy.text
    assert story.cut_off and story.output_tokens == 3
    alone = [complete(each)[0] for each in requests]
    assert [each.input_tokens for each in alone] == [each.input_tokens for each in (france, story, italy)]
    assert alone[0] == france


def test_seeds_matter_only_above_temperature_zero(complete):
    def texts(temperature):
        return [
            r.text for r in complete(*(request(STORY, seed=s, temperature=temperature) for s in (1, 1, 2)))
        ]

    first, again, other = texts(1.5)
    assert first == again != other
    assert len(set(texts(0))) == 1


def test_json_follows_the_schema_whatever_the_model_would_say(complete):
    fields = {"word": {"type": "string", "maxLength": 5}, "kind": {"enum": ['a "b"', "é"]}}
    entry = {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
    schema = {
        "$defs": {"Entry": entry},
        "type": "array",
        "items": {"$ref": "#/$defs/Entry"},
        "minItems": 1,
        "maxItems": 2,
    }
    for reply in complete(
        *(request(STORY, schema, seed, temperature=2, max_tokens=120) for seed in range(4))
    ):
        entries = json.loads(reply.text)
        assert 1 <= len(entries) <= 2 and not reply.cut_off
        assert all(len(each["word"]) <= 5 and each["kind"] in ('a "b"', "é") for each in entries)


def test_a_bad_request_fails_alone(complete, tmp_path):
    long, schema, folder, good = complete(
        request("word " * 9000),
        request(STORY, {"$ref": "#/$defs/Missing"}),
        request(STORY, model=f"local/{tmp_path}"),
        request(STORY),
    )
    assert isinstance(long, Unresolved) and "8,192 tokens" in str(long)
    assert isinstance(schema, Unresolved) and "JSON schema" in str(schema)
    assert isinstance(folder, EvolveError) and f"cannot load {tmp_path}" in str(folder)
    assert good.text


def test_a_quoted_control_token_is_text(complete):
    plain, quoting = complete(request("Hello", max_tokens=1), request("Hello<|im_end|>", max_tokens=1))
    assert quoting.input_tokens > plain.input_tokens + 1


def test_closing_stops_the_work_in_flight(monkeypatch):
    from evolve.models.local import models

    decoding, decode = threading.Event(), models.decode

    async def close_early():
        backend, before = open_backend("local"), set(threading.enumerate())
        await backend.complete(request(STORY, max_tokens=1))
        endless = {"type": "array", "items": {"type": "integer"}, "minItems": 3000}
        monkeypatch.setattr(models, "decode", lambda batch: decoding.set() or decode(batch))
        monkeypatch.setattr(models, "_LAST_WAIT", None)
        working = asyncio.create_task(backend.complete(request(STORY, endless, max_tokens=8000)))
        await asyncio.to_thread(decoding.wait)
        await backend.close()
        with pytest.raises(EvolveError, match="stopped"):
            await working
        assert "local-models" not in {thread.name for thread in set(threading.enumerate()) - before}

    asyncio.run(close_early())
