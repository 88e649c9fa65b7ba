default: {model: openai/gpt-6-sol, api_key_env: OPENAI_API_KEY, max_tokens: 16000}
weak: {model: openai/gpt-6-luna}
judge: {model: openai/gpt-5.4-mini}
