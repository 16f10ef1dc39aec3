"""How the benchmark talks to a native peer: one line of JSON in, one line out."""

import json
import os
import sys
import time
from collections.abc import Callable
from functools import cache
from typing import NotRequired, TypedDict


class Case(TypedDict):
    context: str
    continuations: list[str]
    scored: list[list[int]]
    """For each continuation, the tokens that whosenorm scores."""
    generate: NotRequired[int]
    """How many tokens to generate after the context, in place of scoring."""


Score = Callable[[list[Case]], list[list[float]]]


def serve(load: Callable[..., Score]) -> None:
    """Answers each {setup, cases} with {seconds, sums}. A set-up's keys are `load`'s arguments."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    # Libraries print too, and that must not pass for a reply.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    loaded = cache(load)
    for line in sys.stdin:
        request = json.loads(line)
        score = loaded(**request["setup"])
        start = time.perf_counter()
        sums = score(request["cases"])
        seconds = time.perf_counter() - start
        print(json.dumps({"seconds": seconds, "sums": sums}), file=replies, flush=True)
