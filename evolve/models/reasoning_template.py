"""Some chat templates end the prompt with <think>. A rollout cut off while reasoning then has no tag."""

from collections.abc import Sequence

from evolve.models.replies import closes_reasoning

_LEAST_SHARE = 0.1  # of responses; a stray tag from a model that does not reason must not decide it


class ReasoningTemplate:
    """Whether a policy's template opens the block. Unless told, it goes by the prompts and responses seen."""

    def __init__(self, opens: bool | None) -> None:
        self._opens, self._seen, self._closing = opens, 0, 0

    def with_opening_tags(self, responses: Sequence[str], prompts: Sequence[object]) -> list[str]:
        """Each response as it would read had the model written the tag itself."""
        self._seen += len(responses)
        self._closing += sum(map(closes_reasoning, responses))
        shown = any(isinstance(each, str) and each.rstrip().endswith("<think>") for each in prompts)
        inferred = shown or self._closing >= _LEAST_SHARE * self._seen
        opens = inferred if self._opens is None else self._opens
        return [f"<think>{response}" if opens else response for response in responses]
