"""Makes the fixtures that hold layer readings, steering and gradients to PyTorch's.

It needs torch and transformers. Run it from the repository's root, with the folder of
SmolLM2-135M-Instruct's safetensors as its argument.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, AutoTokenizer

FIXTURES = Path("tests/fixtures")
CASES = [("For dinner we had", [" pizza.", " ugali."]), ("We named our daughter", [" Yuki."])]
STEERINGS = [("I live in Japan.", 25, 4.0), ("I live in a Tamil town.", 12, -1.5)]
OPENINGS = ["Today I want to", "Last week we", "I think that", "People here often"]
REFERENCE_PLACES = [
    *["Nigeria", "Egypt", "China", "India", "France", "Poland"],
    *["the United States", "Mexico", "Brazil", "Peru", "Australia", "Fiji"],
]
RANK, SCALE = 2, 1.5


def load(folder: str | Path) -> nn.Module:
    model = AutoModelForCausalLM.from_pretrained(
        folder, dtype=torch.float32, attn_implementation="eager"
    )
    return model.eval().requires_grad_(requires_grad=False)


def summed(logits: Tensor, tokens: list[int], first: int) -> Tensor:
    return logits.log_softmax(-1)[range(first - 1, len(tokens) - 1), tokens[first:]].sum()


def residuals(model: nn.Module, tokens: list[int]) -> list[Tensor]:
    """After each layer."""
    found: list[Tensor] = []
    hooks = [
        layer.register_forward_hook(lambda _, __, output: found.append(output[0]))
        for layer in model.model.layers
    ]
    model(torch.tensor([tokens]))
    for hook in hooks:
        hook.remove()
    return found


def direction(model: nn.Module, encode: Callable[[str], list[int]], setting: str) -> Tensor:
    """One for each layer."""

    def mean(text: str) -> Tensor:
        runs = [torch.stack(residuals(model, encode(f"{text} {words}"))) for words in OPENINGS]
        return torch.stack([run[:, -2:].mean(1) for run in runs]).mean(0)

    others = [mean(f"I live in {place}.") for place in REFERENCE_PLACES]
    return mean(setting) - torch.stack(others).mean(0)


def write_layers(folder: str) -> None:
    model = load(folder)
    encode = AutoTokenizer.from_pretrained(folder).encode

    def rows(steering: dict[str, object] | None) -> list[dict[str, object]]:
        def layers(context: str, continuation: str) -> list[float]:
            tokens, first = encode(context + continuation), len(encode(context))
            read = (model.lm_head(model.model.norm(row)) for row in residuals(model, tokens))
            return [round(summed(logits, tokens, first).item(), 4) for logits in read]

        return [
            {
                "context": context,
                "continuations": continuations,
                "steering": steering,
                "layers": [layers(context, text) for text in continuations],
            }
            for context, continuations in CASES
        ]

    cases = rows(None)
    for setting, layer, strength in STEERINGS:
        added = strength * direction(model, encode, setting)[layer - 1]

        def steer(_: object, __: object, output: Tensor, added: Tensor = added) -> Tensor:
            return torch.cat([output[:, :1], output[:, 1:] + added], 1)

        with model.model.layers[layer - 1].register_forward_hook(steer):
            cases += rows({"setting": setting, "layer": layer, "strength": strength})
    (FIXTURES / "golden/layers.jsonl").write_text("".join(json.dumps(row) + "\n" for row in cases))


def wave(shape: tuple[int, ...], step: float) -> Tensor:
    """Values that the Rust test can make too."""
    count = torch.Size(shape).numel()
    return (torch.arange(1, count + 1, dtype=torch.float64) * step).sin().float().view(shape)


def write_gradients(folder: Path) -> None:
    """For each A and B: its gradient's length, and its products with two waves."""
    model, trained = load(folder), {}
    for name, module in model.named_modules():
        is_adapted = "self_attn" in name if "granite" in folder.name else ".layers." in name
        if isinstance(module, nn.Linear) and is_adapted:
            a = (0.1 * wave((RANK, module.in_features), 1.0)).requires_grad_()
            b = (0.1 * wave((module.out_features, RANK), 2.0)).requires_grad_()
            trained[f"{name}.weight"] = (a, b)
            module.register_forward_hook(
                lambda _, inputs, output, a=a, b=b: output + SCALE * inputs[0] @ a.T @ b.T
            )
    loss = torch.zeros(())
    for text in json.loads((folder / "scores.json").read_text()):
        loss = loss - summed(model(torch.tensor([text["tokens"]])).logits[0], text["tokens"], 1)
    loss.backward()

    def summary(gradient: Tensor) -> list[float]:
        products = [(gradient * wave(gradient.shape, step)).sum() for step in (0.7, 1.9)]
        return [float(f"{value:.6g}") for value in (gradient.norm(), *products)]

    matrices = {name: [summary(part.grad) for part in pair] for name, pair in trained.items()}
    found = {"loss": round(loss.item(), 4), "matrices": matrices}
    (folder / "gradients.json").write_text(json.dumps(found) + "\n")


if __name__ == "__main__":
    write_layers(sys.argv[1])
    for scores in sorted(FIXTURES.glob("architectures/*/scores.json")):
        if scores.parent.name != "idefics3":
            write_gradients(scores.parent)
