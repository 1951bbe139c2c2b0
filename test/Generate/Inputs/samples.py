"""samples.py MODEL: draws follow the model's probabilities, and no mesh changes them."""

import math
import sys
from collections import Counter

from prompts import generate, logits

MODEL, PROMPT, DRAWS = sys.argv[1], [3, 7], 4000
scores = logits(MODEL, [PROMPT], 2)[0][-1]


def probabilities(temperature, top_k=None, top_p=1.0):
    order = sorted(range(len(scores)), key=lambda token: -scores[token])[:top_k]
    weights = {token: math.exp(scores[token] / temperature) for token in order}
    kept = {}
    for token in order:
        if sum(kept.values()) < top_p * sum(weights.values()):
            kept[token] = weights[token]
    return {token: weight / sum(kept.values()) for token, weight in kept.items()}


def draw(options, rows, count):
    return generate(MODEL, [PROMPT] * rows, count, "--ignore-eos", *options.split())


for options, expected in {
    "--temperature 0.7": probabilities(0.7),
    "--top-k 4": probabilities(1, top_k=4),
    "--top-p 0.6": probabilities(1, top_p=0.6),
    "--temperature 2 --top-k 9 --top-p 0.8": probabilities(2, 9, 0.8),
}.items():
    counts = Counter(token for (token,) in draw(options, DRAWS, 1))
    assert counts.keys() <= expected.keys(), (options, counts, expected)
    for token, share in expected.items():
        deviation = math.sqrt(DRAWS * share * (1 - share))
        assert abs(counts[token] - DRAWS * share) <= 4.5 * deviation + 1, (options, counts)

options = "--temperature 2 --top-k 9 --top-p 0.8"
one = draw(options, 4, 9)
assert len({tuple(row) for row in one}) == 4, one
for mesh in ("tp=3", "dp=2,tp=2", "pp=2"):
    assert draw(f"{options} --mesh {mesh}", 4, 9) == one, mesh
assert draw(f"{options} --batch-size 3", 5, 9)[:4] == one
assert draw(f"{options} --seed 1", 4, 9) != one
assert draw("--top-k 1", 2, 9) == draw("--temperature 1e-9", 2, 9) == draw("", 2, 9)
