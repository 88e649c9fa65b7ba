# @package _global_
# Ollama silently drops what does not fit num_ctx, so documents are cut to fit it.
models:
  default:
    model: ollama_chat/qwen3.5:27b
    api_base: http://localhost:11434
    context_tokens: 32768
    concurrency: 4
    price: 0
    extra_body: {num_ctx: "${models.default.context_tokens}"}
  weak: {model: "ollama_chat/qwen3.5:4b", temperature: 1.0}
  strong: {temperature: 1.0}
