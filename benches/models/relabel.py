#!/usr/bin/env python3
"""Prints the records of a data set with ltlsynt's circuits as their labels.

Those circuits are large and arbitrary, like the ones that the paper trains on. A record is dropped if ltlsynt is slow
on it, if its circuit is too large, or if the checker does not prove that circuit.
"""

import argparse
import json
import subprocess
import sys
from itertools import groupby, islice
from pathlib import Path

from measure import Record

# Starting ltlsynt takes longer than most records do, so one call gets many.
BATCH = 6
BATCH_SECONDS = 0.2
MAX_SIZE = 25
# ltlsynt hardly ever stays within that size if our own label is larger than this.
MAX_OWN_SIZE = 5


def roles(record: Record) -> tuple[bool, list[str], list[str], bool]:
    """Whether the controller wins, the signals that the winner reads and drives, and whether it moves first."""
    wins, is_moore = record["realizable"], record.get("semantics") == "moore"
    reads, drives = (record["inputs"], record["outputs"]) if wins else (record["outputs"], record["inputs"])
    return wins, reads, drives, is_moore == wins


def winning_condition(record: Record) -> str:
    premise, conclusion = (" & ".join(record[side]) or "true" for side in ("assumptions", "guarantees"))
    return f"{'' if record['realizable'] else '!'}(({premise}) -> ({conclusion}))"


def circuits(batch: list[Record]) -> list[str | None]:
    """The winners' circuits for as many of the first records as ltlsynt finishes. All have the same roles."""
    _, reads, drives, moves_first = roles(batch[0])
    command = ["ltlsynt", "-F", "-", "--aiger=both+ud+dc", f"--ins={','.join(reads)}", f"--outs={','.join(drives)}"]
    command.append(f"--semantics={'moore' if moves_first else 'mealy'}")
    formulas = "\n".join(map(winning_condition, batch))
    limited = ["timeout", str(BATCH_SECONDS), *command]
    answers = subprocess.run(limited, input=formulas, capture_output=True, text=True, check=False).stdout
    texts = [text.removesuffix("UN") for text in answers.split("REALIZABLE\n")[1:]]
    return [text if text.startswith("aag") else None for text in texts]


def size(circuit: str) -> int:
    header = circuit.split(maxsplit=6)
    return int(header[3]) + int(header[5])


def proved(latchwork: str, records: list[Record]) -> list[Record]:
    checks = ({**each, "candidates": [{key: each[key] for key in ("realizable", "circuit")}]} for each in records)
    text = "".join(json.dumps(check) + "\n" for check in checks)
    command = [latchwork, "check", "--batch", "-", "--each", "1"]
    lines = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout.splitlines()
    return [record for record, line in zip(records, lines, strict=True) if json.loads(line) == [True]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=Path, help="a data set from `latchwork-train generate`")
    parser.add_argument("--latchwork", default="target/release/latchwork")
    args = parser.parse_args()
    records = sorted(map(json.loads, args.records.read_text().splitlines()), key=roles)
    relabelled = []
    for _, group in groupby((record for record in records if size(record["circuit"]) <= MAX_OWN_SIZE), key=roles):
        while batch := list(islice(group, BATCH)):
            answers = zip(batch, circuits(batch), strict=False)
            relabelled += [{**record, "circuit": text} for record, text in answers if text and size(text) <= MAX_SIZE]
    kept = proved(args.latchwork, relabelled)
    print("\n".join(map(json.dumps, kept)))
    print(f"{len(kept)} of {len(records)} records kept; {len(relabelled) - len(kept)} unproved", file=sys.stderr)


if __name__ == "__main__":
    main()
