"""A small local model on one CPU core, asked many short questions after one prompt."""

import warnings
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

BATCH = 16  # questions in one forward pass


class LanguageModel:
    """Keeps the key-value cache of the last prompt, and reuses the start that the next one shares."""

    def __init__(self, name: str) -> None:
        self.tokenizer: Any = AutoTokenizer.from_pretrained(name)
        # bfloat16 is 3 to 7 times slower on a CPU with only AVX2.
        self._model: Any = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
        if "fbgemm" in torch.backends.quantized.supported_engines:
            # A short question waits on memory. This stores weights in float16, and still sums in float32.
            with warnings.catch_warnings(action="ignore"):
                torch.ao.quantization.quantize_dynamic(self._model, dtype=torch.float16, inplace=True)
        self._cache, self._cached = DynamicCache(), list[int]()
        self._owners: list[int] = []  # for each token in the cache, the number of its text; -1 in the prompt

    def choose(self, prompt: str, questions: Sequence[str], answers: Sequence[str]) -> list[int]:
        """For each question, the answer whose first token is likeliest."""
        firsts = [self.tokenizer.encode(answer)[0] for answer in answers]
        assert len(set(firsts)) == len(firsts), "the answers must start differently"
        logits = [self._read(prompt, batch) for batch in _batches(questions)]
        return torch.cat(logits)[:, firsts].argmax(1).tolist()

    def complete(self, prompt: str, starts: Sequence[str], tokens: int, seed: int) -> list[str]:
        """Sample the rest of each start's line, up to that many tokens."""
        generator, lines = torch.Generator().manual_seed(seed), []
        for batch in _batches(starts):
            logits, texts = self._read(prompt, batch), dict.fromkeys(range(len(batch)), "")
            writing = list(texts)
            for left in reversed(range(tokens)):
                drawn = torch.multinomial((logits / 0.7).softmax(1), 1, generator=generator).tolist()
                for number, token in zip(writing, drawn, strict=True):
                    texts[number] += self.tokenizer.decode(token, skip_special_tokens=True)
                more = {n: token for n, token in zip(writing, drawn, strict=True) if "\n" not in texts[n]}
                if not more or not left:
                    break
                logits, writing = self._extend(more), list(more)
            lines += [text.partition("\n")[0].strip() for text in texts.values()]
        return lines

    def _read(self, prompt: str, texts: Sequence[str]) -> torch.Tensor:
        """The logits that follow the prompt and each text."""
        tokens, shared = self.tokenizer.encode(prompt), 0
        while shared < min(len(tokens), len(self._cached)) and tokens[shared] == self._cached[shared]:
            shared += 1
        if surplus := len(self._owners) - shared:
            self._cache.crop(-surplus)
        self._cached, self._owners = tokens, [-1] * shared
        return self._extend({-1: tokens[shared:], **dict(enumerate(map(self.tokenizer.encode, texts)))})[1:]

    @torch.inference_mode()
    def _extend(self, additions: dict[int, list[int]]) -> torch.Tensor:
        """The logits after each addition, in one pass without padding: a text sees the prompt and itself."""
        old = len(self._owners)
        self._owners += [number for number, tokens in additions.items() for _ in tokens]
        owners = torch.tensor(self._owners)
        visible = ((owners == -1) | (owners == owners[old:, None])).tril(old)
        return self._model(
            torch.tensor([list(chain(*additions.values()))]),
            attention_mask=torch.where(visible, 0.0, -torch.inf)[None, None],
            position_ids=visible.sum(1)[None] - 1,
            past_key_values=self._cache,
            logits_to_keep=torch.tensor(list(accumulate(map(len, additions.values())))) - 1,
        ).logits[0]


def _batches(texts: Sequence[str]) -> list[Sequence[str]]:
    return [texts[start : start + BATCH] for start in range(0, len(texts), BATCH)]
