"""Scores with llama.cpp's C API. Arguments: a GGUF file, and the number of threads.

A question takes one `llama_decode`. Its batch holds what the cache lacks of the context, and the
options as a tree, so no token is computed twice and only the scored ones get logits.
"""

import sys
from functools import partial
from itertools import takewhile

import llama_cpp as llama
import numpy as np

from protocol import Case, Score, serve

MOST_TOKENS = 1024
MOST_OPTIONS = 26

Branch = tuple[int, ...]


class Scorer:
    def __init__(self, path: str, threads: int, flash_attention: bool) -> None:
        model = llama.llama_model_load_from_file(path.encode(), llama.llama_model_default_params())
        if not model:
            sys.exit(f"llama.cpp cannot load {path}")
        settings = llama.llama_context_default_params()
        settings.n_ctx = settings.n_batch = MOST_TOKENS
        settings.n_seq_max = MOST_OPTIONS
        settings.kv_unified = True
        settings.n_threads = settings.n_threads_batch = threads
        settings.flash_attn_type = int(flash_attention)
        self.context = llama.llama_init_from_model(model, settings)
        self.memory = llama.llama_get_memory(self.context)
        self.vocabulary = llama.llama_model_get_vocab(model)
        self.batch = llama.llama_batch_init(MOST_TOKENS, 0, MOST_OPTIONS)
        self.cached: list[int] = []

    def score(self, cases: list[Case]) -> list[list[float]]:
        self.cached = []
        # A cached token serves only the sequences that it was given to.
        everyone = list(range(max(len(case["scored"]) for case in cases)))
        return [self.score_case(case, everyone) for case in cases]

    def score_case(self, case: Case, everyone: list[int]) -> list[float]:
        if "generate" in case:
            self.generate(case["context"], case["generate"])
            return []
        options = [tuple(tokens) for tokens in case["scored"]]
        prompt = self.tokenize(case["context"] + case["continuations"][0])[: -len(options[0])]
        self.batch.n_tokens = 0
        for position in range(self.reuse_cache(prompt[:-1]), len(prompt) - 1):
            self.add(prompt[position], position, everyone, logits=False)
        rows: dict[Branch, int] = {(): self.add(prompt[-1], len(prompt) - 1, everyone)}
        for branch, sequences in branches(options).items():
            rows[branch] = self.add(branch[-1], len(prompt) + len(branch) - 1, sequences)
        self.decode()
        self.cached = prompt
        logprobs = {branch: self.logprobs(row) for branch, row in rows.items()}
        return [
            sum(float(logprobs[option[:at]][token]) for at, token in enumerate(option))
            for option in options
        ]

    def generate(self, prompt: str, count: int) -> None:
        """Always takes the likeliest token."""
        tokens, read = self.tokenize(prompt), self.reuse_cache([])
        for _ in range(count):
            self.batch.n_tokens = 0
            for position in range(read, len(tokens)):
                row = self.add(tokens[position], position, [0], position == len(tokens) - 1)
            self.decode()
            read = len(tokens)
            tokens.append(int(self.logits(row).argmax()))

    def decode(self) -> None:
        if status := llama.llama_decode(self.context, self.batch):
            sys.exit(f"llama_decode failed with {status}")

    def tokenize(self, text: str) -> list[int]:
        data, tokens = text.encode(), (llama.llama_token * MOST_TOKENS)()
        count = llama.llama_tokenize(
            self.vocabulary, data, len(data), tokens, MOST_TOKENS, False, True
        )
        return list(tokens[:count])

    def reuse_cache(self, tokens: list[int]) -> int:
        """Keeps the cached tokens that these begin with, and says how many they are."""
        pairs = zip(self.cached, tokens, strict=False)
        kept = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
        llama.llama_memory_seq_rm(self.memory, -1, kept, -1)
        return kept

    def add(self, token: int, position: int, sequences: list[int], logits: bool = True) -> int:
        batch = self.batch
        row: int = batch.n_tokens
        batch.token[row], batch.pos[row], batch.logits[row] = token, position, logits
        batch.n_seq_id[row] = len(sequences)
        for at, sequence in enumerate(sequences):
            batch.seq_id[row][at] = sequence
        batch.n_tokens += 1
        return row

    def logits(self, row: int) -> np.ndarray:
        size = llama.llama_vocab_n_tokens(self.vocabulary)
        return np.ctypeslib.as_array(llama.llama_get_logits_ith(self.context, row), (size,))

    def logprobs(self, row: int) -> np.ndarray:
        logits = self.logits(row)
        shifted = logits - logits.max()
        return shifted - np.log(np.exp(shifted).sum())


def branches(options: list[Branch]) -> dict[Branch, list[int]]:
    """Each proper beginning of an option, with the options that have it. Parents come first."""
    found: dict[Branch, list[int]] = {}
    for sequence, option in enumerate(options):
        for length in range(1, len(option)):
            found.setdefault(option[:length], []).append(sequence)
    return found


def load(path: str, threads: int, flash_attention: bool) -> Score:
    return Scorer(path, threads, flash_attention).score


if __name__ == "__main__":
    llama.llama_backend_init()
    serve(partial(load, sys.argv[1], int(sys.argv[2])))
