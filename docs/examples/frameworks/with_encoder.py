"""Trains a chunker over a small pretrained encoder, with and without the CRF layer, and reports chunk F1.

It needs `transformers`, which downloads the encoder from Hugging Face. The data are columns as in CoNLL-2000, with the
word first and a BIO label last. The encoder is frozen, so a few minutes on a CPU are enough.
"""

import argparse
import gzip
from pathlib import Path

import torch
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

from mrfkit.torch import CRF

Sentence = list[list[str]]
Batch = tuple[Tensor, Tensor]
"""The encoder's states, and a tag at the first piece of each word. All other steps have -100."""


def read(path: Path) -> list[Sentence]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return [[line.split() for line in block.splitlines()] for block in file.read().strip().split("\n\n")]


def encode(name: str, sentences: list[Sentence], labels: list[str]) -> list[Batch]:
    tokenizer, encoder, batches = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name), []
    encoder.requires_grad_(False)
    sentences = sorted(sentences, key=len)
    for first in range(0, len(sentences), 32):
        some = sentences[first : first + 32]
        words = [[row[0] for row in sentence] for sentence in some]
        pieces = tokenizer(words, is_split_into_words=True, padding=True, return_tensors="pt")
        tags = torch.full(pieces["input_ids"].shape, -100)
        for number, sentence in enumerate(some):
            for word, row in enumerate(sentence):
                tags[number, pieces.word_to_tokens(number, word).start] = labels.index(row[-1])
        batches.append((encoder(**pieces).last_hidden_state, tags))
    return batches


def chunks(labels: list[str]) -> set[tuple[int, int, str]]:
    """Each is a start, an end and a kind. An I that continues nothing starts one."""
    starts = [at for at, label in enumerate(labels) if at == 0 or label != "I" + labels[at - 1][1:]]
    ends = [*starts[1:], len(labels)]
    return {(start, end, labels[start][2:]) for start, end in zip(starts, ends, strict=True) if labels[start] != "O"}


def train_and_test(train: list[Batch], test: list[Batch], labels: list[str], crf: CRF | None, epochs: int) -> float:
    torch.manual_seed(0)
    head = torch.nn.Linear(train[0][0].shape[-1], len(labels))
    optimiser = torch.optim.Adam([*head.parameters(), *(crf.parameters() if crf else [])], 0.01)
    for index in torch.cat([torch.randperm(len(train)) for _ in range(epochs)]):
        states, tags = train[index]
        if crf is None:
            loss = torch.nn.functional.cross_entropy(head(states).transpose(1, 2), tags)
        else:
            loss = -crf(head(states), tags, tags >= 0, reduction="token_mean")
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    correct = total = 0
    for states, tags in test:
        scores, mask = head(states), tags >= 0
        paths = (
            crf.decode(scores, mask) if crf else [row[kept] for row, kept in zip(scores.argmax(-1), mask, strict=True)]
        )
        for path, row in zip(paths, tags, strict=True):
            found, right = (chunks([labels[tag] for tag in sequence]) for sequence in (path, row[row >= 0]))
            correct, total = correct + len(found & right), total + len(found) + len(right)
    return 2 * correct / total


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("train", type=Path)
parser.add_argument("test", type=Path)
parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
parser.add_argument("--sentences", type=int, default=2000, help="how many to train on")
parser.add_argument("--epochs", type=int, default=10)
arguments = parser.parse_args()

parts = read(arguments.train)[: arguments.sentences], read(arguments.test)
labels = sorted({row[-1] for part in parts for sentence in part for row in sentence})
train, test = (encode(arguments.encoder, part, labels) for part in parts)
for name, crf in ("without", None), ("with", CRF.for_scheme(labels, batch_first=True)):
    print(f"Chunk F1 {name} the layer: {100 * train_and_test(train, test, labels, crf, arguments.epochs):.1f}%")
