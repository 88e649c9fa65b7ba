"""The failures that cross layers. Anything else that is raised is a bug."""


class EvolveError(Exception):
    """Something that the user can put right. The message names the cause and the fix, in one line."""


class BudgetExhausted(Exception):
    """The next paid step could take the run past one of its caps. The message names the cap."""


class Unresolved(Exception):
    """A model gave no usable reply within its retries. This says nothing about the scaffold."""


class Interrupted(Exception):
    """A signal asked the run to stop."""

    def __init__(self, signal: int) -> None:
        super().__init__("interrupted; finished work is kept, and the same command continues")
        self.signal = signal
