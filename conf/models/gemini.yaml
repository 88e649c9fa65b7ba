default: {model: gemini/gemini-3.8-flash, api_key_env: GEMINI_API_KEY, max_tokens: 16000}
weak: {model: gemini/gemini-3.5-flash-lite, reasoning_effort: {gemini/gemini-3.5-flash-lite: minimal}}
judge: {reasoning_effort: {gemini/gemini-3.8-flash: low}}
