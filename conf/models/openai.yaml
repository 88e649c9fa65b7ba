default: {model: openai/gpt-6-sol, api_key_env: OPENAI_API_KEY, max_tokens: 16000}
# With reasoning, the small model is too near the large one for a question to tell them apart.
weak: {model: openai/gpt-6-luna, reasoning_effort: {openai/gpt-6-luna: none}}
judge: {model: openai/gpt-6-luna, reasoning_effort: {openai/gpt-6-luna: medium}}
