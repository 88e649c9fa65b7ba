"""Agentic Self-Instruct: a scaffold drafts examples, and the host's referee rules on them."""
