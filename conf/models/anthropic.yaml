default: {model: anthropic/claude-sonnet-5-5, api_key_env: ANTHROPIC_API_KEY, max_tokens: 16000}
weak: {model: anthropic/claude-haiku-4-5}
