# The paper's models, but with the smallest Qwen3.5 that OpenRouter serves. Prices vary by route, so each here is
# a ceiling: it is reserved, and OpenRouter is told to use no costlier route. What OpenRouter charges is booked.
default:
  model: openrouter/moonshotai/kimi-k2.6
  api_key_env: OPENROUTER_API_KEY
  max_tokens: 32000
  context_tokens: 250000
  price: [1.5, 6]
  extra_body: &ceiling
    provider: {max_price: {prompt: "${....price.0}", completion: "${....price.1}"}}
weak: {model: openrouter/qwen/qwen3.5-9b, temperature: 1.0, price: [0.3, 1], extra_body: *ceiling}
strong: {model: openrouter/qwen/qwen3.5-397b-a17b, temperature: 1.0, price: [1, 5], extra_body: *ceiling}
