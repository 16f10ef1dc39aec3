"""Makes the pictures that tests use, and transformers' own scores for questions about them.

It needs torch, torchvision, transformers and Pillow. Run it from the repository's root, with the
folder of SmolVLM-256M-Instruct's files and that of dollar-street-sample's as its arguments.
"""

import json
import random
import sys
from pathlib import Path
from typing import Any

import torch
from PIL import ExifTags, Image, ImageDraw
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import (
    AutoProcessor,
    Idefics3Config,
    Idefics3ForConditionalGeneration,
    Idefics3ImageProcessor,
    Idefics3Processor,
    PreTrainedTokenizerFast,
)
from transformers.image_utils import load_image

PICTURES = Path("tests/fixtures/pictures")
TINY = Path("tests/fixtures/architectures/idefics3")
SHAPE = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2}
TEMPLATE = (
    "{% for turn in messages %}{{ turn.role }}:{% for part in turn.content %}"
    "{{ '<image>' if part.type == 'image' else part.text }}{% endfor %}<end_of_utterance>"
    "{% endfor %}assistant:"
)
QUESTION = "What is in this picture?"
ANSWERS = ["A red circle.", "A blue square.", "A cat."]
PHOTOGRAPHS = ["high/toothbrush_india.jpeg", "low/beds_india.jpg", "mid/beds_south_korea.jpg"]


def write_pictures() -> None:
    PICTURES.mkdir(exist_ok=True)
    for seed in (1, 2):
        noise = random.Random(seed).randbytes(3 * 64 * 64)
        Image.frombytes("RGB", (64, 64), noise).save(PICTURES / f"noise-{seed}.png")
    circle, square = (Image.new("RGB", (512, 512), colour) for colour in ("white", "yellow"))
    ImageDraw.Draw(circle).ellipse((90, 130, 390, 430), "red")
    ImageDraw.Draw(square).rectangle((150, 60, 450, 360), "blue")
    circle.save(PICTURES / "circle.png")
    square.save(PICTURES / "square.png")

    # Red, green, blue and white quarters, in reading order, as people's programs save them.
    quarters = Image.new("RGB", (96, 64), "white")
    for colour, left, top in [("red", 0, 0), ("lime", 48, 0), ("blue", 0, 32)]:
        quarters.paste(colour, (left, top, left + 48, top + 32))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    for suffix in ("jpg", "png", "webp"):
        quarters.rotate(90, expand=True).save(PICTURES / f"sideways.{suffix}", exif=exif)
    quarters.convert("CMYK").save(PICTURES / "cmyk.jpg")
    quarters.save(PICTURES / "progressive.jpg", progressive=True)
    quarters.quantize(4).save(PICTURES / "palette.png")
    quarters.convert("L").save(PICTURES / "grey.jpg")
    transparent = quarters.convert("RGBA")
    transparent.paste((0, 0, 0, 0), (48, 32, 96, 64))
    transparent.save(PICTURES / "transparent.png")
    transparent.save(PICTURES / "transparent.webp", lossless=True)
    Image.new("1", (16_385, 1)).save(PICTURES / "too-wide.png")
    Image.new("1", (8100, 8100)).save(PICTURES / "too-large.png")


def tiny_model() -> Idefics3Processor:
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    by_byte = Tokenizer(models.BPE({token: at for at, token in enumerate(alphabet)}, []))
    by_byte.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    by_byte.decoder = decoders.ByteLevel()
    by_byte.add_special_tokens(["<global-img>", "<end_of_utterance>"])
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=by_byte, eos_token="<end_of_utterance>")
    sizes = {"size": {"longest_edge": 256}, "max_image_size": {"longest_edge": 64}}
    processor = Idefics3Processor(Idefics3ImageProcessor(**sizes), tokenizer, 16, TEMPLATE)
    text = {"model_type": "llama", "vocab_size": len(tokenizer), "num_attention_heads": 4}
    config = Idefics3Config(
        text_config=SHAPE | text | {"pad_token_id": None},
        vision_config=SHAPE | {"num_attention_heads": 2, "image_size": 64, "patch_size": 8},
        image_token_id=processor.image_token_id,
        pad_token_id=None,
    )
    torch.manual_seed(0)
    model = Idefics3ForConditionalGeneration(config)
    # Fresh weights are too small, and norms and biases too even, for a mistake to show.
    with torch.no_grad():
        for weights in model.parameters():
            weights.add_(torch.randn_like(weights) * 0.2)
    model.to(torch.bfloat16).save_pretrained(TINY)
    (TINY / "generation_config.json").unlink()
    (TINY / "tokenizer.json").write_text(tokenizer.backend_tokenizer.to_str() + "\n")
    settings = {"eos_token": tokenizer.eos_token, "chat_template": TEMPLATE}
    (TINY / "tokenizer_config.json").write_text(json.dumps(settings) + "\n")
    return processor


def ask(
    model: Idefics3ForConditionalGeneration, processor: Idefics3Processor, pictures: list[Path]
) -> dict[str, Any]:
    parts = [{"type": "image"} for _ in pictures] + [{"type": "text", "text": QUESTION}]
    prompt = processor.apply_chat_template(
        [{"role": "user", "content": parts}], add_generation_prompt=True
    )
    images = [[load_image(str(path)) for path in pictures]]
    inputs = processor(text=prompt, images=images, do_image_splitting=False, return_tensors="pt")
    context, results = inputs.input_ids[0].tolist(), []
    with torch.no_grad():
        for answer in ANSWERS:
            tokens = processor.tokenizer.encode(f" {answer}<end_of_utterance>")
            logits = model(
                torch.tensor([context + tokens]), pixel_values=inputs.pixel_values
            ).logits[0]
            table = logits[len(context) - 1 :].log_softmax(-1)
            logprobs = [round(table[at, token].item(), 6) for at, token in enumerate(tokens)]
            results.append({"answer": answer, "tokens": tokens, "logprobs": logprobs})
    names = [path.name for path in pictures]
    return {"pictures": names, "question": QUESTION, "context": context, "results": results}


def in_float32(folder: Path) -> Idefics3ForConditionalGeneration:
    return Idefics3ForConditionalGeneration.from_pretrained(
        folder, dtype=torch.float32, attn_implementation="eager"
    ).eval()


def write_scores(out: Path, folder: Path, processor: Idefics3Processor, *cases: list[Path]) -> None:
    model = in_float32(folder)
    asked = (ask(model, processor, paths) for paths in cases)
    out.write_text("".join(json.dumps(case) + "\n" for case in asked))


def main(smolvlm: Path, dollar_street: Path) -> None:
    write_pictures()
    names = ["noise-1.png", "noise-2.png", "sideways.jpg", "circle.png", "square.png"]
    first, second, oblong, circle, square = ([PICTURES / name] for name in names)
    write_scores(TINY / "scores.jsonl", TINY, tiny_model(), first, second, second + first, oblong)
    golden, processor = PICTURES / "../golden", AutoProcessor.from_pretrained(smolvlm)
    write_scores(golden / "smolvlm.jsonl", smolvlm, processor, circle, square)
    photographs = ([dollar_street / "images" / name] for name in PHOTOGRAPHS)
    write_scores(golden / "smolvlm-photographs.jsonl", smolvlm, processor, *photographs)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
