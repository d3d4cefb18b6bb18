"""Time an LSTM and a transformer beside PyTorch, or let the transformer invent words.

Each framework runs in a process of its own, in turn, under the settings of training.py.
"""

import json
import re
import subprocess
import sys
import time
from itertools import pairwise
from pydoc_data.topics import topics

import numpy as np
from measure import options, timed
from training import environment

import tinygrad_edu as tg
from tinygrad_edu import nn

LETTERS, LONGEST, WIDTH, HEADS, BATCH = ".abcdefghijklmnopqrstuvwxyz", 10, 32, 4, 32
LSTM_LENGTHS, STEPS, EPOCHS, RUNS = (10, 20, 40, 80, 160), 100, 5, 5


def our_lstm(length):
    layers = [nn.Embedding(len(LETTERS), 16), nn.LSTM(WIDTH, return_sequences=True), nn.Dense(len(LETTERS))]
    return tg.Sequential([nn.Input((length,), "int32"), *layers])


def our_transformer(length, dropout=0.0):
    letters, places = nn.Input((length,), "int32"), nn.Input((length,), "int32")
    x = nn.Embedding(len(LETTERS), WIDTH)(letters) + nn.Embedding(length, WIDTH)(places)
    for _ in range(2):
        h = nn.LayerNormalization()(x)
        x = x + nn.Dropout(dropout)(nn.MultiHeadAttention(HEADS, WIDTH // HEADS)(h, h, use_causal_mask=True))
        x = x + nn.Dropout(dropout)(nn.Dense(WIDTH)(nn.Dense(4 * WIDTH, "relu")(nn.LayerNormalization()(x))))
    return tg.Model([letters, places], nn.Dense(len(LETTERS))(nn.LayerNormalization()(x)))


def with_places(X):
    return [X, np.tile(np.arange(X.shape[1]), (len(X), 1))]


def train_ours(kind, X, y, note):
    class Clock(tg.training.Callback):
        def on_epoch_end(self, epoch, logs):
            note(logs["loss"])

    model = (our_lstm if kind == "lstm" else our_transformer)(X.shape[1])
    model.compile(nn.Adam(0.003), nn.SparseCategoricalCrossentropy(from_logits=True))
    model.fit(X if kind == "lstm" else with_places(X), y, BATCH, EPOCHS, verbose=0, callbacks=[Clock()])


def train_torch(kind, X, y, note):
    import torch

    t, length = torch.nn, X.shape[1]
    letters, last = t.Embedding(len(LETTERS), 16 if kind == "lstm" else WIDTH), t.Linear(WIDTH, len(LETTERS))
    if kind == "lstm":
        parts = [t.LSTM(16, WIDTH, batch_first=True)]
    else:
        block = t.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, 0.0, batch_first=True, norm_first=True)
        parts = [t.TransformerEncoder(block, 2, t.LayerNorm(WIDTH), False), t.Embedding(length, WIDTH)]
    mask = t.Transformer.generate_square_subsequent_mask(length)
    optimizer = torch.optim.Adam(t.ModuleList([letters, last, *parts]).parameters(), 0.003, fused=True)
    X, y = torch.tensor(X), torch.tensor(y)
    for _ in range(EPOCHS):
        total = 0.0
        for rows in torch.randperm(len(X)).split(BATCH):
            x = letters(X[rows])
            x = parts[0](x)[0] if kind == "lstm" else parts[0](x + parts[1].weight, mask, is_causal=True)
            loss = t.functional.cross_entropy(last(x).flatten(0, 1), y[rows].flatten())
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item() / STEPS
        note(total)


def time_one(trainer, kind, length):
    """Milliseconds a step, and the extra seconds that the first epoch takes. The task is to count on."""
    X = (np.random.default_rng(0).integers(len(LETTERS), size=(STEPS * BATCH, 1)) + np.arange(length)) % len(
        LETTERS
    )
    train, times, losses = {"ours": train_ours, "torch": train_torch}[trainer], [time.perf_counter()], []
    train(
        kind, X, (X + 1) % len(LETTERS), lambda loss: (times.append(time.perf_counter()), losses.append(loss))
    )
    assert losses[-1] < losses[0] / 2, losses
    first, *later = np.diff(times)
    print(json.dumps([1000 * np.median(later) / STEPS, first - np.median(later)]))


def compare():
    print(f"{'':18} ours, ms   PyTorch, ms   times as fast (least, most)   ours, µs a letter   s to start")
    for kind, length in [*(("lstm", n) for n in LSTM_LENGTHS), ("transformer", LONGEST + 1)]:
        runs = np.array([[run(trainer, kind, length) for trainer in ("ours", "torch")] for _ in range(RUNS)])
        (ours, start), (theirs, _) = np.median(runs, 0)
        ratios = "{:.2f} ({:.2f}, {:.2f})".format(*np.percentile(runs[:, 1, 0] / runs[:, 0, 0], [50, 0, 100]))
        print(
            f"{kind:12} {length:4} {ours:9.2f} {theirs:13.2f} {ratios:>29} {1000 * ours / length:19.0f} "
            f"{start:12.2f}"
        )


def run(trainer, kind, length):
    code = f"import sequences; sequences.time_one({trainer!r}, {kind!r}, {length})"
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=sys.path[0],
        env=environment(native=False),
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout)


def invent_words(seed):
    """The words are those of Python's own help. A full stop starts a word, and fills the rest of its row."""
    tg.set_seed(seed)
    rng = np.random.default_rng(seed)
    words = rng.permutation(sorted(set(re.findall(rf"\b[a-z]{{3,{LONGEST}}}\b", " ".join(topics.values())))))
    rows = np.array([[LETTERS.index(c) for c in f".{word:.<{LONGEST + 1}}"] for word in words])
    train, test = np.split(rows, [len(rows) * 4 // 5])
    counts = np.zeros((len(LETTERS), len(LETTERS)))
    for a, b in (pair for word in words[: len(train)] for pair in pairwise(f".{word}.")):
        counts[LETTERS.index(a), LETTERS.index(b)] += 1

    model = our_transformer(LONGEST + 1, dropout=0.1)
    model.compile(nn.Adam(0.003), nn.SparseCategoricalCrossentropy(from_logits=True))
    seconds, _ = timed(lambda: model.fit(with_places(train[:, :-1]), train[:, 1:], BATCH, 20, verbose=0))

    def cost(chances):
        """Of each letter and of the word's end. The filling after that would flatter the transformer."""
        is_real = np.arange(LONGEST + 1) <= np.count_nonzero(test, axis=1)[:, None]
        return -np.log(np.take_along_axis(chances, test[:, 1:, None], -1)[is_real]).mean()

    tables = ((counts + k) / (counts + k).sum(1, keepdims=True) for k in (0.01, 0.03, 0.1, 0.3, 1))
    pairs = min(cost(table[test[:, :-1]]) for table in tables)  # with the smoothing that suits the test best
    ours = cost(model.predict_proba(with_places(test[:, :-1])))

    new = np.zeros((40, LONGEST + 2), int)
    for t in range(LONGEST + 1):
        new[:, t + 1] = [
            rng.choice(len(LETTERS), p=p) for p in model.predict_proba(with_places(new[:, :-1]))[:, t]
        ]
    invented = ["".join(LETTERS[i] for i in row[1:]).partition(".")[0] for row in new]
    print(
        f"{len(train):,} words, {seconds:.1f} s: {ours:.3f} a letter against {pairs:.3f} for pairs.", end=" "
    )
    print(*[word for word in invented if word not in words][:7])


if __name__ == "__main__":
    if options(__doc__, ["speed", "words"]).task == "speed":
        compare()
    else:
        for each in range(5):
            invent_words(each)
