"""One model's weights and tokenizer, on the best device at hand."""

import inspect
import logging
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import llguidance.hf
import torch
import transformers
from huggingface_hub.utils.tqdm import are_progress_bars_disabled, enable_progress_bars
from jinja2 import TemplateError
from llguidance import LLMatcher, LLTokenizer

from evolve.errors import EvolveError, Unresolved
from evolve.models.backend import Request

# Free whitespace would let a small model write nothing else until its tokens run out.
_ONE_LINE: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class LoadedModel:
    def __init__(self, name: str) -> None:
        self.name = name
        _silence_all_but_downloads()
        try:
            self.tokenizer, self.network = _load(name)
        except Exception as error:  # each library below transformers has errors of its own
            cause = str(error).strip().partition("\n")[0][:300]
            raise EvolveError(
                f"cannot load {name}; after local/ give a chat model's name on Hugging Face, or its folder: "
                f"{cause}"
            ) from None
        self.size: int = self.network.num_parameters()
        self.context: int | None = getattr(
            self.network.config.get_text_config(), "max_position_embeddings", None
        )
        ends = self.network.generation_config.eos_token_id
        self.ends = {self.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])} - {None}
        # Newer releases of transformers have renamed this argument.
        renamed = "cache" in inspect.signature(self.network.forward).parameters
        self._cache_argument = "cache" if renamed else "past_key_values"

    def step(self, tokens: torch.Tensor, mask: torch.Tensor, cache: Any) -> tuple[torch.Tensor, Any]:
        """Reads new tokens. Returns each row's logits for the next one, and the cache for the next step."""
        output = self.network(
            input_ids=tokens,
            attention_mask=mask,
            position_ids=(mask.cumsum(1) - 1).clamp(min=0)[:, -tokens.shape[1] :],
            use_cache=True,
            logits_to_keep=1,
            **{self._cache_argument: cache},
        )
        return output.logits[:, -1].float().cpu(), output[self._cache_argument]

    def encode(self, request: Request) -> list[int]:
        messages = [{**message, "content": self._as_text(message["content"])} for message in request.messages]
        options = request.model.extra_body.get("chat_template_kwargs", {})
        try:
            chat = self.tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, tokenize=False, **options
            )
        except TemplateError as error:
            raise EvolveError(f"{self.name} refuses the messages ({error}): choose another model") from None
        tokens: list[int] = self.tokenizer.encode(chat, add_special_tokens=False)
        if self.context and len(tokens) + request.model.max_tokens > self.context:
            raise Unresolved(
                f"a prompt of {len(tokens):,} tokens and max_tokens={request.model.max_tokens} do not fit "
                f"the {self.context:,} tokens of {self.name}: lower max_tokens or context_tokens"
            )
        return tokens

    def matcher(self, schema: Mapping[str, Any]) -> LLMatcher:
        """Says, token by token, what may come next in JSON that follows the schema."""
        grammar = LLMatcher.grammar_from_json_schema(dict(schema), overrides=_ONE_LINE)
        matcher = LLMatcher(self._vocabulary, grammar, log_level=0)
        if matcher.is_error():
            raise Unresolved(f"{self.name} cannot be held to the JSON schema: {matcher.get_error()[:200]}")
        return matcher

    @cached_property
    def _vocabulary(self) -> LLTokenizer:
        size = self.network.config.get_text_config().vocab_size
        return llguidance.hf.from_tokenizer(self.tokenizer, n_vocab=size)

    def _as_text(self, content: str) -> str:
        """A document that quotes a control token, such as <|im_end|>, must not end the turn."""
        for token in self.tokenizer.added_tokens_decoder.values():
            if token.special:
                content = content.replace(token.content, f"{token.content[0]} {token.content[1:]}")
        return content.encode(errors="replace").decode()


def _load(name: str) -> tuple[Any, Any]:
    source, (device, dtype) = str(Path(name).expanduser()) if name.startswith("~") else name, _hardware()
    tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    if not tokenizer.chat_template:
        raise ValueError("it has no chat template")
    loaded: Any = transformers.AutoModelForCausalLM.from_pretrained(
        source, dtype=dtype, trust_remote_code=False, output_loading_info=True
    )
    network, report = loaded
    if missing := report["missing_keys"]:  # transformers would fill them with random numbers
        raise ValueError(f"its weights lack {min(missing)}")
    return tokenizer, network.to(device)


def _hardware() -> tuple[str, torch.dtype]:
    """bfloat16 only where there are instructions for it: emulated, it is several times slower."""
    if torch.cuda.is_available():
        device, native = "cuda", torch.cuda.is_bf16_supported(including_emulation=False)
    elif torch.backends.mps.is_available():
        device, native = "mps", False
    else:
        device, native = "cpu", torch.cpu._is_avx512_bf16_supported()
    return device, torch.bfloat16 if native else torch.float32


def _silence_all_but_downloads() -> None:
    for library in ("transformers", "huggingface_hub"):
        logging.getLogger(library).setLevel(logging.ERROR)
    downloads_shown = not are_progress_bars_disabled()
    # This takes the hub's bars with it.
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    if downloads_shown:
        enable_progress_bars()
