"""unname.py [weights] removes the scopes from the model on standard input, and perhaps also the
meaning of its weights' names."""

import itertools
import re
import sys

text = re.sub(r' \{kerf\.scope = "[^"]*"\}|, kerf\.scope = "[^"]*"', "", sys.stdin.read())
assert "kerf.scope" not in text
if sys.argv[1:] == ["weights"]:
    numbers = itertools.count()
    text = re.sub(r'kerf\.param = "[^"]*"', lambda _: f'kerf.param = "arg{next(numbers)}"', text)
print(text)
