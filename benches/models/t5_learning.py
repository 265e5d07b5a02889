#!/usr/bin/env python3
"""Trains a T5 that reads packed text in Latchwork and in Hugging Face's PyTorch code, and prints both learning curves.

Both start from the same weights, and take the same batches with AdamW.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import T5Config, T5ForConditionalGeneration

from torch_model import Json

ROWS = 5


def build(config: Json, arrays: dict[str, Tensor]) -> T5ForConditionalGeneration:
    shape = config["architecture"]
    sizes = {"d_model": shape["width"], "d_ff": shape["feed_forward"], "d_kv": shape["width"] // shape["heads"]}
    layers = {"num_layers": shape["global_layers"], "num_decoder_layers": shape["decoder_layers"]}
    model = T5ForConditionalGeneration(
        T5Config(vocab_size=config["features"], num_heads=shape["heads"], dropout_rate=0.0, **sizes, **layers)
    )
    for name, weights in model.named_parameters():
        # Latchwork stores every matrix but the embedding transposed.
        target = weights.data if name == "shared.weight" else weights.data.t()
        target.copy_(arrays[name].reshape(target.shape))
    return model


def loss(model: T5ForConditionalGeneration, examples: list[Json]) -> Tensor:
    def embedded(sequences: list[list[list[int]]]) -> Tensor:
        bags = [bag for sequence in sequences for bag in sequence]
        starts = torch.tensor([0, *map(len, bags[:-1])]).cumsum(0)
        tokens = torch.tensor([token for bag in bags for token in bag])
        rows = torch.nn.functional.embedding_bag(tokens, model.shared.weight, starts, mode="sum")
        return pad_sequence(rows.split(list(map(len, sequences))), batch_first=True)

    def present(sequences: list[list[list[int]]]) -> Tensor:
        return pad_sequence([torch.ones(len(each), dtype=torch.bool) for each in sequences], batch_first=True)

    sources = [example["source"]["tokens"] for example in examples]
    targets = [[step["features"] for step, _ in example["target"]] for example in examples]
    logits = model(
        inputs_embeds=embedded(sources), attention_mask=present(sources), decoder_inputs_embeds=embedded(targets)
    ).logits[present(targets)]
    steps = [each for example in examples for each in example["target"]]
    masks = torch.full_like(logits, -torch.inf)
    for mask, (step, _) in zip(masks, steps):
        mask[step["named"]] = 0
    labels = torch.tensor([label for _, label in steps])
    return torch.nn.functional.cross_entropy(logits + masks, labels, reduction="sum") / len(examples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", help="labelled records")
    parser.add_argument("model", help="the folder of a run")
    parser.add_argument("--speed", required=True, help="the example `speed` of latchwork-trainer")
    parser.add_argument("--batch", default="16")
    parser.add_argument("--steps", default="200")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([args.speed, args.records, "t5", args.batch, args.steps, "cpu", folder, args.model], check=True)
        work = json.loads(Path(folder, "work.json").read_text())
        model = build(work["config"], load_file(Path(folder, "model.safetensors")))
    groups = [
        {"params": [weights], "weight_decay": 0.0 if "layer_norm" in name or "bias" in name else 0.05}
        for name, weights in model.named_parameters()
    ]
    optimiser, losses = torch.optim.AdamW(groups, lr=1e-4, betas=(0.9, 0.98), eps=1e-9), []
    for batch in work["training"]:
        optimiser.zero_grad()
        mean = loss(model, batch["examples"])
        mean.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 5.0)
        optimiser.step()
        losses.append((batch["loss"], mean.item()))
    print("| Up to step | Latchwork's loss | PyTorch's |\n|--:|--:|--:|")
    size = max(1, len(losses) // ROWS)
    for end in range(size, len(losses) + 1, size):
        ours, theirs = map(statistics.mean, zip(*losses[end - size : end]))
        print(f"| {end} | {ours:.3f} | {theirs:.3f} |")


if __name__ == "__main__":
    main()
