"""Reads a provider's response: what it cost, and whether it is an answer."""

from collections.abc import Mapping
from typing import Any

from evolve.errors import EvolveError, Unresolved
from evolve.models.backend import Reply, Request, Stopped

_REASON_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
# `tool_use` is how some providers return JSON that follows a schema.
_NORMAL = {"stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete", "completed", "tool_use"}
_AT_LIMIT = {"length", "max_tokens", "max_output_tokens"}
_NEAR_LIMIT = 0.9  # of max_tokens; providers count a few tokens more or fewer


def read_response(response: Any, body: Mapping[str, Any], request: Request) -> Reply:
    choice, usage = response.choices[0], getattr(response, "usage", None)
    native = (body.get("choices") or body.get("candidates") or [body])[0]
    reasons = _finish_reasons(choice, native, listed=native is not body)
    cut_off = bool(reasons & _AT_LIMIT) and reasons <= _AT_LIMIT | _NORMAL
    text, input_tokens = choice.message.content or "", getattr(usage, "prompt_tokens", 0)
    output_tokens = _output_tokens(usage)
    details = getattr(usage, "prompt_tokens_details", None)
    if cut_off and 0 < output_tokens < _NEAR_LIMIT * request.model.max_tokens:
        fault: Exception | None = Stopped(
            f"the reply was stopped by the server's own length limit, at {output_tokens:,} tokens"
        )
    elif abnormal := reasons - _NORMAL - _AT_LIMIT:
        fault = Stopped(f"the reply was stopped by {', '.join(sorted(abnormal))}")
    elif (
        request.model.provider == "ollama_chat"
        and input_tokens + output_tokens >= request.model.context_tokens
    ):
        fault = Unresolved(f"Ollama dropped part of the text: raise models.{request.role}.context_tokens")
    else:
        fault = _missing_parser(native, request)
    return Reply(
        text=text,
        input_tokens=input_tokens or None,
        output_tokens=output_tokens or (0 if input_tokens and not text and not cut_off else None),
        cached_tokens=getattr(details, "cached_tokens", 0) or 0,
        written_tokens=getattr(details, "cache_creation_tokens", 0) or 0,
        cut_off=cut_off,
        tier=body.get("service_tier") or (body.get("usageMetadata") or {}).get("serviceTier"),
        usd=_charge(body.get("usage") or {}) if request.model.provider == "openrouter" else None,
        fault=fault,
    )


def _finish_reasons(choice: Any, native: Mapping[str, Any], listed: bool) -> set[str]:
    """litellm's, the provider's, and that of a server behind the provider. All must be normal."""
    key = next((key for key in _REASON_KEYS if key in native), None)
    reasons = [
        choice.finish_reason,
        (getattr(choice, "provider_specific_fields", None) or {}).get("native_finish_reason"),
        (native.get(key or "") or "no finish reason") if key or listed else None,
        native.get("native_finish_reason"),
        native.get("error") and "error",
        _message(native).get("refusal") and "refusal",
    ]
    return {str(reason).lower() for reason in reasons if reason}


def _output_tokens(usage: Any) -> int:
    """The largest reading, since some servers leave reasoning out of `completion_tokens`."""
    prompt, completion, total = (
        getattr(usage, f"{n}_tokens", 0) or 0 for n in ("prompt", "completion", "total")
    )
    reasoning = getattr(getattr(usage, "completion_tokens_details", None), "reasoning_tokens", 0) or 0
    return max(completion + (reasoning if reasoning > completion else 0), total - prompt)


def _charge(usage: Mapping[str, Any]) -> float | None:
    """With a user's own key for the route, OpenRouter's `cost` is only its fee."""
    if not isinstance(usage.get("cost"), int | float):
        return None
    upstream = usage.get("is_byok") and (usage.get("cost_details") or {}).get("upstream_inference_cost")
    return float(usage["cost"] + (upstream or 0))


def _missing_parser(native: Mapping[str, Any], request: Request) -> EvolveError | None:
    """Without a parser, vLLM applies a schema from the first token, and the model cannot reason."""
    model, content = request.model, str(_message(native).get("content"))
    if request.is_check and model.provider == "hosted_vllm" and model.structured and "think>" in content:
        return EvolveError(
            f"{model.model} cannot reason in calls with a JSON schema: start vLLM with --reasoning-parser, "
            f"or set models.{request.role}.structured=false"
        )
    return None


def _message(native: Mapping[str, Any]) -> Mapping[str, Any]:
    message = native.get("message")
    return message if isinstance(message, dict) else {}
