# @package _global_
# Ollama is sent context_tokens as num_ctx, and documents are cut to fit it.
models:
  default:
    model: ollama_chat/qwen3.5:27b
    api_base: http://localhost:11434
    max_tokens: 32768  # as Qwen advises for a thinking model
    context_tokens: 57344
    concurrency: 4
    price: 0
  weak: {model: "ollama_chat/qwen3.5:4b", temperature: 1.0}
  strong: {temperature: 1.0}
