"""The host's prompts: Jinja templates in a prompts/ folder beside the code that sends them."""

from pathlib import Path

import jinja2

from evolve.text import chars_within, prompt_size


class Prompts:
    def __init__(self, beside: str) -> None:
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(beside).with_name("prompts")),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            auto_reload=False,
        )

    def render(self, template: str, /, **values: object) -> str:
        """Values are inserted as they are: template syntax inside them is only text."""
        return self._templates.get_template(f"{template}.md").render(values).strip()


def shorten(text: str, most: int) -> str:
    """Keep both ends, where the task and the conclusion usually are."""
    if len(text) <= most:
        return text
    half = max(most - 40, 2) // 2
    return f"{text[:half]}\n[... {len(text) - 2 * half} characters left out ...]\n{text[-half:]}"


def shorten_to_fit(text: str, room: int) -> str:
    """As `shorten`, for room that is counted by `prompt_size`."""
    if prompt_size(text) <= room:
        return text
    half = min(chars_within(each, max(room - 40, 2) // 2) for each in (text, text[::-1]))
    return shorten(text, min(2 * half + 40, len(text) - 1))
