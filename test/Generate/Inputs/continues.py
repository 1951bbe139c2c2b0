"""continues.py MODEL ROWS LENGTH OPTIONS...: each new token is the likeliest without a cache too.

Each of OPTIONS holds the words of one run. The longest row ends at LENGTH positions.
"""

import random
import sys

from prompts import generate, logits

model, rows, length = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
draw = random.Random(0)
longest = length // 2
sizes = [longest, 1, *(draw.randint(2, longest) for _ in range(rows))][:rows]
prompts = [[draw.randrange(19) for _ in range(size)] for size in sizes]

first = None
for options in sys.argv[4:]:
    tokens = generate(model, prompts, length + 1 - longest, "--ignore-eos", *options.split())
    if tokens == first:
        continue
    first = tokens
    whole = [prompt + new[:-1] for prompt, new in zip(prompts, tokens, strict=True)]
    for size, new, scores in zip(sizes, tokens, logits(model, whole, length), strict=True):
        for token, each in zip(new, scores[size - 1 :], strict=False):
            assert each[token] > max(each) - 1e-4, (options, size, new)
    assert len({token for row in tokens for token in row}) > 1, tokens
