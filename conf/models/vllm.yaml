# Two servers of your own: the large model on port 8000, the small one on 8001.
# Start both with --reasoning-parser qwen3, and a --max-model-len of at least context_tokens.
default: {model: hosted_vllm/Qwen/Qwen3.5-397B-A17B, api_base: "http://localhost:8000/v1", max_tokens: 32000, price: 0}
weak: {model: hosted_vllm/Qwen/Qwen3.5-4B, api_base: "http://localhost:8001/v1", temperature: 1.0}
strong: {temperature: 1.0}
