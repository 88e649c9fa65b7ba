"""Writes several replies at once. Each has its own temperature, seed, length and schema."""

from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress

import torch
from torch.nn.utils.rnn import pad_sequence

from evolve.errors import Unresolved
from evolve.models.backend import Reply, Request
from evolve.models.local.loading import LoadedModel

_BATCH_TOKENS = 12_000  # bounds the attention cache: 2.4 GB for SmolLM2-1.7B in bfloat16
_MOST_PADDING = 0.3  # of a batch's prompt tokens; padding costs as much to read as text


class Completion:
    """One reply in the making."""

    def __init__(self, model: LoadedModel, request: Request, reply: Future[Reply]) -> None:
        self.model, self.request, self.reply = model, request, reply
        self.prompt = model.encode(request)
        self.tokens: list[int] = []
        self._matcher = model.matcher(request.schema) if request.schema and request.model.structured else None
        self._random = torch.Generator().manual_seed(request.seed)

    def advance(self, logits: torch.Tensor) -> None:
        """Choose the next token, and settle the reply if it is the last."""
        matcher = self._matcher
        if matcher:
            allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.bool)
            logits = logits.masked_fill(~allowed[: len(logits)], -torch.inf)
        self.tokens.append(token := self._sample(logits))
        if matcher and not matcher.consume_token(token):
            settle(self.reply, Unresolved(f"the JSON schema cannot be met: {matcher.get_error()[:200]}"))
        elif token in self.model.ends:
            self._finish(self.tokens[:-1], cut_off=False)
        elif matcher and matcher.is_stopped():
            self._finish(self.tokens, cut_off=False)
        elif len(self.tokens) == self.request.model.max_tokens:
            self._finish(self.tokens, cut_off=True)

    def _sample(self, logits: torch.Tensor) -> int:
        temperature = self.request.model.temperature
        if temperature == 0:
            return int(logits.argmax())
        chances = torch.softmax((logits - logits.max()) / (temperature or 1.0), dim=0)
        return int(torch.multinomial(chances, 1, generator=self._random))

    def _finish(self, shown: list[int], cut_off: bool) -> None:
        text = self.model.tokenizer.decode(shown, skip_special_tokens=True)
        settle(self.reply, Reply(text, len(self.prompt), len(self.tokens), cut_off=cut_off))


def settle(reply: Future[Reply], outcome: Reply | Exception) -> None:
    with suppress(InvalidStateError):  # the caller has stopped waiting
        if isinstance(outcome, Reply):
            reply.set_result(outcome)
        else:
            reply.set_exception(outcome)


def next_batch(waiting: Sequence[Completion]) -> list[Completion]:
    """The smallest model goes first, so that requests gather for the ones that gain most from a batch."""
    batch: list[Completion] = []
    for completion in sorted(waiting, key=lambda each: each.model.size):
        if not batch or _fit_together([*batch, completion]):
            batch.append(completion)
    return batch


def _fit_together(batch: Sequence[Completion]) -> bool:
    lengths = [len(each.prompt) for each in batch]
    padded = len(batch) * max(lengths)
    return (
        batch[0].model is batch[-1].model
        and sum(lengths) >= (1 - _MOST_PADDING) * padded
        and padded + sum(each.request.model.max_tokens for each in batch) <= _BATCH_TOKENS
    )


@torch.inference_mode()
def decode(batch: Sequence[Completion]) -> None:
    """Settles every reply. One that is finished or cancelled leaves the batch at once."""
    model, cache = batch[0].model, None
    prompts = [torch.tensor(each.prompt, device=model.network.device) for each in batch]
    tokens = pad_sequence(prompts, batch_first=True, padding_side="left")
    mask = pad_sequence([torch.ones_like(each) for each in prompts], batch_first=True, padding_side="left")
    while True:
        logits, cache = model.step(tokens, mask, cache)
        for completion, own in zip(batch, logits, strict=True):
            completion.advance(own)
        going = [row for row, each in enumerate(batch) if not each.reply.done()]
        if not going:
            return
        if len(going) < len(batch):
            cache.reorder_cache(torch.tensor(going))
            batch, mask = [batch[row] for row in going], mask[going]
        tokens = torch.tensor([each.tokens[-1:] for each in batch], device=model.network.device)
        mask = torch.cat([mask, torch.ones_like(tokens)], dim=1)
