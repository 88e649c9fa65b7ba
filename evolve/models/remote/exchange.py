"""What went over the wire. litellm reports a missing or unknown finish reason as a normal stop."""

import json
from collections.abc import Mapping
from typing import Any


class Exchange:
    def __init__(self) -> None:
        self.sent = False
        self._received: object = None

    def record(self, event: Mapping[str, Any]) -> None:
        """litellm's `logger_fn`: called before a request is sent, and with the response."""
        self.sent = self.sent or event.get("log_event_type") == "pre_api_call"
        self._received = event.get("original_response")

    @property
    def body(self) -> dict[str, Any]:
        """The provider's own JSON, or nothing if litellm did not pass it on."""
        try:
            body = json.loads(self._received) if isinstance(self._received, str) else self._received
        except ValueError:
            return {}
        return body if isinstance(body, dict) else {}
