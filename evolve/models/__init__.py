"""The one door to language models: limits, retries and the budget."""
