"""How readily a longer tour is accepted, as the search goes on."""

START = 1.0
END = 0.2


def temperature(progress):
    return START * (END / START) ** progress
