"""Evolves a prompt with evolve.optimize: python examples/prompt.py

The model here is simulated, so that this runs anywhere. Put a call to a real one in `ask`, and replace
`propose=add_a_rule` with `overrides=["models=openai"]` to have models write the edits too.
"""

import random

import evolve

WORDS = {"refund": "billing", "invoice": "billing", "crash": "bug", "freeze": "bug", "password": "account"}
TICKETS = [
    (f"Ticket {number} is about the {word}", team) for number in range(40) for word, team in WORDS.items()
]


async def ask(prompt, ticket):
    """Follows a rule that mentions the ticket's subject, and otherwise guesses."""
    rules = [line for line in prompt.splitlines() if ticket.split()[-1] in line]
    return rules[0].split()[-1] if rules else random.Random(ticket).choice(["billing", "bug", "account"])


async def evaluate(files, item):
    ticket, team = item
    answer = await ask(files["prompt.md"], ticket)
    return evolve.Outcome(float(answer == team), f"Sent to {answer}: {ticket} -> {team}")


def add_a_rule(files, outcomes):
    subject, _, team = outcomes[0].trace.split()[-3:]
    return {"prompt.md": files["prompt.md"] + f"- Send any {subject} to {team}\n"}


result = evolve.optimize(
    {"prompt.md": "Name the team that should handle this ticket.\n"},
    evaluate,
    train=TICKETS[:60],
    validation=TICKETS[60:130],
    test=TICKETS[130:],
    propose=add_a_rule,
    population="populations/prompt",
    overrides=["budget.evaluations=400"],
)
print(result.files["prompt.md"])
print("Improved on the test tickets (simulated model):", result.improved)
