examples: null
