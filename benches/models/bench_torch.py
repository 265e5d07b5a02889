#!/usr/bin/env python3
"""Times training steps and beam search beside PyTorch, with the same weights, batches and threads.

PyTorch's beam search reads the same drafts as Latchwork's, through a key-value cache. They are recorded beforehand,
so it is spared the grammar and the features.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from torch_model import Choice, Json, Model, Options, Pattern, Sources, norm


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    if torch.get_default_device().type == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter() - start


def cross_pattern(model: Model, groups: list[list[Choice]]) -> Pattern:
    rows = [(group[0].source, [each.step["relations"][: len(each.source)] for each in group]) for group in groups]
    return Pattern(rows, model.kinds["cross"])


def past_relations(choice: Choice) -> list[int]:
    return list(choice.step["relations"][len(choice.source) :])


class Chunk:
    """Some samples of a training step."""

    def __init__(self, model: Model, examples: list[Json]) -> None:
        self.sources = Sources([example["source"] for example in examples], model.kinds["source"])
        groups: list[list[Choice]] = []
        for example, source in zip(examples, self.sources.rows):
            first, steps = sum(map(len, groups)), enumerate(example["target"], 1)
            groups.append([Choice(step, label, source, [*range(first, first + at)]) for at, (step, label) in steps])
        own = [(range(group[0].path[0], group[-1].path[-1] + 1), list(map(past_relations, group))) for group in groups]
        self.past, self.cross = Pattern(own, model.kinds["past"]), cross_pattern(model, groups)
        self.options = Options([each for group in groups for each in group], model.config, self.sources.rows[-1].stop)

    def loss(self, model: Model) -> Tensor:
        memory, rows = model.encode(self.sources), model.embed(self.options.bags)
        for layer in model.decoder_layers():
            rows, name = model.attend_self(f"{layer}.attention", rows, self.past), f"{layer}.cross_attention"
            rows = model.attend(name, rows, norm(rows), model.pairs(name, memory, self.cross.keys), self.cross)
            rows = model.feed(layer, rows)
        scores, _ = model.scores(rows, memory @ model.weights["head"][1], self.options)
        every, right = (scores.gather(1, columns).logsumexp(1) for columns in (self.options.every, self.options.right))
        return (every - right).sum()


class Replay:
    """The beams of some specifications, step by step."""

    def __init__(self, model: Model, beams: list[Json]) -> None:
        self.sources = Sources([beam["source"] for beam in beams], model.kinds["source"])
        self.steps: list[tuple[Tensor, Tensor, Pattern, Pattern, Options]] = []
        drafts = [((spec, *labels), step) for spec, beam in enumerate(beams) for labels, step in beam["drafts"]]
        paths: dict[tuple[int, ...], list[int]] = {}
        first = 0
        for place in range(max(len(key) for key, _ in drafts)):
            groups: dict[int, list[Choice]] = {}
            parents, last, first = [], first, len(paths)
            for key, step in (draft for draft in drafts if len(draft[0]) == place + 1):
                paths[key] = [*paths.get(key[:-1], []), len(paths)]
                groups.setdefault(key[0], []).append(Choice(step, 0, self.sources.rows[key[0]], paths[key]))
                parents.append(paths[key][-2] - last if place else 0)
            choices = [choice for group in groups.values() for choice in group]
            past = Pattern([(range(place + 1), [past_relations(each)]) for each in choices], model.kinds["past"])
            options = Options(choices, model.config, self.sources.rows[-1].stop)
            cross = cross_pattern(model, list(groups.values()))
            self.steps.append((torch.tensor(parents), torch.tensor(list(groups)), past, cross, options))

    def run(self, model: Model) -> None:
        memory, layers = model.encode(self.sources), model.decoder_layers()
        keys = memory @ model.weights["head"][1]
        read = {layer: model.pairs(f"{layer}.cross_attention", memory, self.sources.whole.keys) for layer in layers}
        cache: dict[str, Tensor] = {}
        for parents, specs, past, cross, options in self.steps:
            rows = model.embed(options.bags)
            for layer in layers:
                name, normalised = f"{layer}.attention", norm(rows)
                new = model.pairs(name, normalised, past.queries)
                cache[layer] = torch.cat([cache[layer].index_select(0, parents), new], 2) if layer in cache else new
                rows = model.attend(name, rows, normalised, cache[layer], past)
                pairs = read[layer][:, :, : cross.keys.shape[1]]
                pairs = pairs if len(specs) == len(pairs) else pairs.index_select(0, specs)
                rows = model.feed(layer, model.attend(f"{layer}.cross_attention", rows, norm(rows), pairs, cross))
            scores, keys = model.scores(rows, keys, options)
            chances = scores.gather(1, options.every).log_softmax(1)[cross.queries].flatten(1)
            chances.topk(min(16, chances.shape[1]))


def time_training(model: Model, batches: list[Json], size: int) -> float:
    """The median seconds of a step, after the first."""
    weights = [matrix for matrices in model.weights.values() for matrix in matrices if matrix.numel()]
    optimiser = torch.optim.AdamW(weights, lr=1e-4, betas=(0.9, 0.98), eps=1e-9, weight_decay=0.05, fused=True)
    losses = []

    def step(chunks: list[Chunk], count: int) -> None:
        losses.append(0.0)
        optimiser.zero_grad()
        for chunk in chunks:
            loss = chunk.loss(model) / count
            loss.backward()
            losses[-1] += loss.item()
        torch.nn.utils.clip_grad_norm_(weights, 5.0)
        optimiser.step()

    times = []
    for examples in (batch["examples"] for batch in batches):
        chunks = [Chunk(model, examples[start : start + size]) for start in range(0, len(examples), size)]
        times.append(seconds(partial(step, chunks, len(examples))))
    if any(abs(loss / batch["loss"] - 1) > 0.01 for loss, batch in zip(losses, batches)):
        raise SystemExit(f"the losses differ: {losses} against {[batch['loss'] for batch in batches]}")
    return statistics.median(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=Path, help="labelled records")
    parser.add_argument("--speed", required=True, help="the example `speed` of latchwork-trainer")
    parser.add_argument("--preset", choices=["small", "paper"], default="small")
    parser.add_argument("--model", help="the folder of a trained model, instead of a new one of the preset")
    parser.add_argument("--batch", type=int, default=128)
    parser.add_argument("--steps", type=int, default=6)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    with tempfile.TemporaryDirectory() as folder:
        command = [args.speed, args.records, args.preset, str(args.batch), str(args.steps), args.device, folder]
        # The allocator keeps freed memory, as in latchwork-train.
        settings = {"RAYON_NUM_THREADS": str(args.threads), "MIMALLOC_PURGE_DELAY": "-1"}
        subprocess.run(command + [args.model] * bool(args.model), check=True, env=os.environ | settings)
        work, arrays = json.loads(Path(folder, "work.json").read_text()), load_file(Path(folder, "model.safetensors"))
    if args.device == "cuda":
        torch.set_default_device("cuda")
        torch.set_float32_matmul_precision("high")
    model, beams, rows = Model(work["config"], arrays), work["searches"]["beams"], []
    for size, ours in work["searches"]["seconds"].items():
        replays = [Replay(model, beams[start : start + int(size)]) for start in range(0, len(beams), int(size))]
        with torch.inference_mode():
            replays[0].run(model)
            theirs = sum(seconds(partial(replay.run, model)) for replay in replays)
        rows.append((f"beam of 16, per spec, {size} at a time", ours / len(beams), theirs / len(beams)))
    ours = statistics.median(batch["seconds"] for batch in work["training"][1:])
    # On a GPU, PyTorch is fastest with the whole batch at once.
    chunk = args.batch if args.device == "cuda" else work["chunk"]
    rows.append((f"training step of {args.batch}", ours, time_training(model, work["training"], chunk)))
    print(f"| {args.preset}, {args.threads} threads, {args.device} | Latchwork, ms | PyTorch, ms | Ratio |")
    print("|---|--:|--:|--:|")
    for name, ours, theirs in rows:
        print(f"| {name} | {1000 * ours:.1f} | {1000 * theirs:.1f} | {theirs / ours:.2f} |")


if __name__ == "__main__":
    main()
