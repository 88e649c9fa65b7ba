# Solvers on your own vLLM servers, and the other roles on OpenAI.
default: {model: openai/gpt-6-sol, api_key_env: OPENAI_API_KEY, max_tokens: 16000}
judge: {model: openai/gpt-6-luna, reasoning_effort: {openai/gpt-6-luna: medium}}
weak: {model: hosted_vllm/Qwen/Qwen3.5-4B, api_base: "http://localhost:8001/v1", temperature: 1.0, max_tokens: 32000, price: 0}
strong: {model: hosted_vllm/Qwen/Qwen3.5-397B-A17B, api_base: "http://localhost:8000/v1", temperature: 1.0, max_tokens: 32000, price: 0}
