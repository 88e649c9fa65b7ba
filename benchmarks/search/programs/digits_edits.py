"""The bank of edits for the digits script. It is model-written; some edits help, and some crash."""

from benchmarks.search.programs.edits import Edit, add, change, put

FACTORS = {"LR": (0.5, 1.5, 2, 4, 10), "DECAY": (0.1, 0.3, 3, 10), "INIT": (0.3, 2, 4)}
BODIES = {
    r"prepare\(x\)": (
        "return x / 8 - 0.6",
        "return x / 4 - 1.2",
        "return np.sqrt(x) / 2 - 0.7",
        "return (x > 7) * 1.0",
        "return x",
        "return (x - x.mean(0)) / x.std(0)",
        "return (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)",
    ),
    r"activate\(z\)": (
        "return np.maximum(z, 0), z > 0",
        "return np.where(z > 0, z, .1 * z), np.where(z > 0, 1, .1)",
        "a = 1 / (1 + np.exp(-z)); return a, a * (1 - a)",
        "q = 1 / (1 + np.exp(-z)); return z * q, q * (1 + z * (1 - q))",
        "r = np.maximum(z, 0); return r * r, 2 * r",
        "return np.abs(z), np.sign(z)",
    ),
    r"rate\(t\)": (
        "return LR * (1 - t)",
        "return LR * (1 + np.cos(np.pi * t)) / 2",
        "return LR * min(1, 10 * t + .05)",
        "return LR * min(1, 10 * t + .05, 3 * (1 - t))",
        "return LR * 0.1 ** int(3 * t)",
        "return 2 * LR * min(3 * t + .05, 1.5 * (1 - t))",
    ),
}
INSERTIONS = {
    "        xb = x[pick]\n": (
        "xb = xb + rng.normal(0, .1, xb.shape)",
        "xb = xb * (rng.random(xb.shape) > .2) / .8",
        "xb = np.roll(xb.reshape(-1, 8, 8), rng.integers(-1, 2), 2).reshape(-1, 64)",
        "xb = xb.reshape(BATCH, 8, 8)[:, ::-1]",
    ),
    "np.eye(10)[y[pick]]\n": (
        "target = .9 * target + .01",
        "xb, target = .85 * xb + .15 * xb[::-1], .85 * target + .15 * target[::-1]",
    ),
    "(xb @ w[0] + w[1])\n": ("keep = (rng.random(a.shape) > .1) / .9; a, slope = a * keep, slope * keep",),
    "a.T @ dz, dz.sum(0)]\n": (
        "grads = [g / max(1, np.linalg.norm(g)) for g in grads]",
        "grads[0] = 3 * grads[0]",
        "grads = [g - g.mean(0) for g in grads]",
    ),
    "g = g + DECAY * w[i]\n": (
        "    s[i] = .99 * s[i] + .01 * g * g; g = .05 * g / (np.sqrt(s[i] / (1 - .99 ** (step + 1))) + 1e-8)",
        "    g = np.sign(g)",
    ),
}
BANK: list[Edit] = [
    *(change(name, by.__mul__) for name in FACTORS for by in map(float, FACTORS[name])),
    *(change("WIDTH", lambda x, by=by: min(max(x * by, 4), 128)) for by in (0.5, 2)),
    *(change("BATCH", lambda x, by=by: min(max(x * by, 16), 512)) for by in (0.5, 2)),
    *(put(r"MOMENTUM = [\d.]+", f"MOMENTUM = {to}") for to in (0.0, 0.8, 0.9, 0.95, 0.99)),
    *(put(rf"(?<=def {name}:\n    ).*", body) for name in BODIES for body in BODIES[name]),
    *(add(after, f"        {line}\n") for after in INSERTIONS for line in INSERTIONS[after]),
    *(put(r"return a @ w\[2\] \+ w\[3\]", f"return {by} * (a @ w[2] + w[3])") for by in (0.8, 1.3)),
    put(r"\* v\[i\]\n\n    a", "* (MOMENTUM * v[i] + g)\n\n    a"),
    put(r"rng.integers\(len\(x\), size=BATCH\)", "(step * BATCH + np.arange(BATCH)) % len(x)"),
]
