# The paper's models. Where litellm knows no price, a dollar cap asks for models.ROLE.price.
default: {model: openrouter/moonshotai/kimi-k2.6, api_key_env: OPENROUTER_API_KEY, max_tokens: 32000, context_tokens: 250000}
weak: {model: openrouter/qwen/qwen3.5-4b, temperature: 1.0}
strong: {model: openrouter/qwen/qwen3.5-397b-a17b, temperature: 1.0}
