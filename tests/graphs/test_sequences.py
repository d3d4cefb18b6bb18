import re
from collections import Counter
from itertools import pairwise
from pydoc_data.topics import topics

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tests.replay.runs import replay_of, small
from tinygrad_edu import nn

LOGITS = nn.SparseCategoricalCrossentropy(from_logits=True)


def test_a_transformer_beats_a_table_of_letter_pairs_on_unseen_words(rng):
    # The first seven letters of the longer words in Python's help, which differs a little between versions.
    words = rng.permutation(sorted(set(re.findall(r"\b[a-z]{7}", " ".join(topics.values())))))
    rows = np.array([[0, *(ord(c) - ord("a") + 1 for c in word)] for word in words])
    train, test = rows[200:], rows[:200]
    pairs, firsts = Counter(pair for row in train for pair in pairwise(row)), Counter(train[:, :-1].ravel())
    table = np.mean(
        [-np.log((pairs[a, b] + 0.3) / (firsts[a] + 0.3 * 26)) for row in test for a, b in pairwise(row)]
    )

    ids = nn.Input((7,), "int32")
    x = nn.Embedding(27, 32)(ids) + tg.Tensor(0.05 * rng.normal(size=(7, 32)), True)
    h = nn.LayerNormalization()(x)
    x = x + nn.MultiHeadAttention(4, 8, dropout=0.1)(h, h, use_causal_mask=True)
    x = x + nn.Dropout(0.2)(nn.Dense(32)(nn.Dense(64, "relu")(nn.LayerNormalization()(x))))
    model = tg.Model(ids, nn.Dense(27)(nn.Dropout(0.1)(nn.LayerNormalization()(x))))
    model.compile(nn.Adam(0.003), LOGITS)
    model.fit(train[:, :-1], train[:, 1:], epochs=20, verbose=0)
    assert model.evaluate(test[:, :-1], test[:, 1:]) < table - 0.05

    changed = test[:, :-1].copy()
    changed[:, 4:] = 1
    assert_allclose(model.predict(changed)[:, :4], model.predict(test[:, :-1])[:, :4], atol=1e-5)


def test_integers_stay_integers():
    class Own(tg.Model):
        def __init__(self):
            self.table = nn.Embedding(3, 2)

        def call(self, x):
            seen.append((x.dtype, x[:, 0].dtype, x.numpy().max()))
            return self.table(x[:, 0]) * (x[:, 1:] > 0)

    seen, X, model = [], np.array([[1, 2**24 + 1], [2, 5]], np.uint32), Own()
    model.compile(loss="mse")
    model(X), model.predict(X), model.fit(X, X, verbose=0)
    assert set(seen) == {(np.dtype("int64"), np.dtype("int64"), 2**24 + 1)}

    ids, pixels = nn.Input((2,), "int64"), nn.Input((2,))
    outputs = tg.Model([ids, pixels], [ids[:, ::-1], pixels[:, ::-1]]).predict([X, X])
    assert [each.dtype for each in outputs] == [np.int64, np.float32] and outputs[0][0, 0] == 2**24 + 1


def test_integers_beside_the_ids_are_computed_with_as_floats():
    x = nn.Input((2,), "int32")
    outputs = [np.reciprocal(x), x**-1, np.pad(x, [(0, 0), (0, 1)], constant_values=0.25)[:, 1:] / [8, 1]]
    assert [each.tolist() for each in tg.Model(x, outputs).predict([[2, 4]])] == [[[0.5, 0.25]]] * 3


def test_each_step_counts_as_an_example_in_an_error(rng):
    X = rng.integers(5, size=(20, 4))
    model = tg.Sequential([nn.Embedding(5, 5, lambda shape: np.eye(5))])
    model.compile(loss=LOGITS)
    y = X.copy()
    y[:, 0] = (y[:, 0] + 1) % 5
    assert model.score(X, y) == 0.75


def test_an_input_of_no_stated_dtype_keeps_its_integers_for_an_embedding():
    x, seen = nn.Input((2,)), []

    class Own(nn.Embedding):
        def call(self, x):
            seen.append(x.dtype)
            return super().call(x)

    tg.Model(x, Own(3, 1)(x)).predict([[1, 2]])
    assert seen[-1] == np.int64


def test_a_mask_and_a_causal_mask_both_hold():
    _, shares = nn.MultiHeadAttention(1, 2)(
        *[np.ones((1, 3, 2))] * 2,
        attention_mask=[[[0, 1, 1]]],
        use_causal_mask=True,
        return_attention_scores=True,
    )
    assert shares.tolist() == [[[[0, 0, 0], [0, 1, 0], [0, 0.5, 0.5]]]]


@pytest.mark.parametrize(("has_quantities", "kind"), [(False, "tensor(int64)"), (True, "tensor(float)")])
def test_onnx_takes_integers_where_an_input_holds_only_ids(has_quantities, kind, tmp_path):
    pytest.importorskip("onnx")
    runtime, x = pytest.importorskip("onnxruntime"), nn.Input((2,))
    model = tg.Model(x, nn.Embedding(3, 2)(x[:, 0]) * (x if has_quantities else x > 0))
    tg.deploy.export_onnx(model, tmp_path / "model.onnx")
    session, X = (
        runtime.InferenceSession(tmp_path / "model.onnx"),
        np.array([[2, 0.5]], "f4" if has_quantities else "i8"),
    )
    assert session.get_inputs()[0].type == kind
    assert_allclose(session.run(None, {"input": X})[0], model.predict(X), rtol=1e-6)


def test_ids_are_not_rounded_by_a_narrow_dtype():
    layer = nn.Embedding(3000, 1, dtype="float16")
    for ids in [2049], [2049.0]:
        assert layer(np.array(ids)).numpy() == layer.embeddings.data[2049]
    with pytest.raises(ValueError, match="float16 cannot tell"):
        layer(tg.Tensor([2049], dtype="float16"))


@pytest.mark.parametrize("bad", [5, -1, 1.5])
def test_a_bad_id_is_refused_before_training_or_at_its_step(bad):
    X = np.ones((500, 2), type(bad))
    X[0], X[1], X[333, 1] = 0, 4, bad
    model = tg.Sequential([nn.Input((2,)), nn.Embedding(5, 2), nn.Flatten(), nn.Dense(1)])
    model.compile(loss="mse", jit_compile=True)
    before = model.get_weights()[0]
    with pytest.raises(IndexError, match=f"but got {bad}"):
        model.fit(X, X[:, 0], shuffle=False, verbose=0)
    assert np.array_equal(model.get_weights()[0], before) == (bad != 1.5)


def test_small_ids_are_not_taken_for_unscaled_inputs(rng):
    model = tg.Sequential([nn.Embedding(1000, 2), nn.Flatten(), nn.Dense(1)])
    model.compile(loss="mse")
    model.fit(rng.integers(1000, size=(64, 10)), np.zeros(64), verbose=0)
    assert model.predict(np.ones((2, 10), int)).shape == (2, 1)


def test_starting_weights_are_like_those_of_keras():
    keras = pytest.importorskip("keras")
    x = np.ones((1, 2, 200), "float32")
    for name, args, inputs in [
        ("LSTM", [100], [x]),
        ("SimpleRNN", [100], [x]),
        ("Embedding", [200, 100], [x.astype(int)]),
        ("MultiHeadAttention", [4, 30, 10], [x, x]),
    ]:
        ours, theirs = (getattr(layers, name)(*args) for layers in (nn, keras.layers))
        ours(*inputs), theirs(*inputs)
        for a, b in zip(ours.get_weights(), theirs.get_weights(), strict=True):
            is_fixed = np.isin(b, (0, 1)).all()
            assert_allclose(*((a, b) if is_fixed else (a.std(), b.std())), rtol=0.03)


@pytest.mark.parametrize("shape", [(3, 8), (8, 3), (2, 2, 4)])
def test_orthogonal(shape):
    W = nn.initializers.orthogonal(shape).reshape(-1, shape[-1])
    assert_allclose(np.linalg.svd(W)[1], 1)


def test_recurrent_dropout_is_the_same_at_every_step():
    ones = {"kernel_initializer": lambda shape: np.eye(50), "activation": None, "return_sequences": True}
    x = np.ones((20, 3, 50))
    inputs = nn.SimpleRNN(50, dropout=0.5, recurrent_initializer="zeros", **ones)
    memory = nn.SimpleRNN(50, recurrent_dropout=0.5, recurrent_initializer=lambda shape: np.eye(50), **ones)
    for layer, kept, dropped, outside in (inputs, [2, 2, 2], [0, 0, 0], 1), (memory, [1, 3, 7], [1, 1, 1], 3):
        found = Counter(map(tuple, layer(x, training=True).numpy().swapaxes(1, 2).reshape(-1, 3)))
        assert set(found) == {tuple(kept), tuple(dropped)} and 430 < found[tuple(kept)] < 570
        assert_array_equal(layer(x).numpy()[:, -1], outside)


def test_dropout_in_sequences_replays():
    def make(jit_compile):
        x = nn.Input((4,), dtype="float64")
        h = nn.LSTM(3, dropout=0.2, recurrent_dropout=0.2, return_sequences=True)(nn.Reshape((2, 2))(x))
        model = tg.Model(x, nn.MultiHeadAttention(2, 2, dropout=0.3)(h, h).mean(1)).astype("float64")
        model.compile("adam", LOGITS, jit_compile=jit_compile)
        return model

    assert replay_of(make, "auto", tolerance=1e-7).replayed == 48


@pytest.mark.parametrize(
    "pieces",
    [
        lambda x: np.hstack([x[:, 4:], 2 * x[:, :4]]),
        lambda x: x[:, :4] * x[:, 2:],
        lambda x: x[:, :2] * x[:, 4:],
        lambda x: x[:, ::2] * x[:, 1::2],
        lambda x: x[:, ::-1],
        lambda x: x.reshape(-1, 2, 3)[::-1][:, ::-1, :].reshape(-1, 6),
        lambda x: x.reshape(-1, 2, 3)[:, :1, :2].sum(1) * x[:, :1],
        lambda x: x.reshape(-1, 2, 3)[:, ::-1, 0:].sum(2),
        lambda x: np.stack([x[:, k] * k for k in (-1, 2, 0, 1, 3, 4)], -1),
        lambda x: x.T[np.array([0, 0, -1, 3, 2, 2])].T,
        lambda x: x.T[:3].T * x.T[3:].T,
        lambda x: tg.sigmoid(1e4 * x),
    ],
)
def test_the_gradients_of_pieces_are_put_back_in_a_replay(pieces):
    assert replay_of(small(lambda: nn.Activation(pieces))).replayed == 48


@pytest.mark.parametrize("kind", [nn.SGD, nn.RMSprop, nn.Adam])
def test_clipnorm_shortens_each_long_gradient(kind):
    long, expected = ([tg.Tensor([0.0, 0.0], True) for _ in range(3)] for _ in range(2))
    optimizer, reference = kind(1.0, clipnorm=5), kind(1.0)
    for given, clipped in ([[30, 40], [1, 2], [0, 0]], [[3, 4], [1, 2], [0, 0]]), ([[1, 1]] * 3,) * 2:
        optimizer.apply(long, np.array(given, float))
        reference.apply(expected, np.array(clipped, float))
    assert_allclose([w.data for w in long], [w.data for w in expected])


def test_a_callback_sees_the_gradient_before_it_is_clipped():
    class Look(tg.training.Callback):
        def on_epoch_end(self, epoch, logs):
            seen.append(self.model.weights[0].grad)

    seen = []
    replay_of(small(optimizer=lambda: nn.SGD(clipnorm=1e-3)), callbacks=lambda: [Look()])
    assert_allclose(seen[:6], seen[6:])


def test_a_subclass_with_a_clipnorm_of_its_own_is_left_to_it():
    class Own(nn.SGD):
        def __init__(self):
            self.clipnorm = 1
            super().__init__(1.0)

    Own().apply([w := tg.Tensor(0.0, True)], [np.array(7.0)])
    assert w.item() == -7


X3 = np.ones((2, 4, 3))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: tg.Sequential([nn.LSTM(2), nn.LSTM(2)])(X3), "return_sequences=True"),
        (
            lambda: [layer(x) for layer in [nn.SimpleRNN(2)] for x in (X3, X3.swapaxes(1, 2))],
            "expects 3 features",
        ),
        (lambda: nn.LSTM(2)(X3, initial_state=np.ones((2, 2))), "a list of 2"),
        (lambda: tg.Sequential([nn.MultiHeadAttention(1, 2)])(X3), r"layer\(x, x\)"),
        (lambda: nn.MultiHeadAttention(1, 2)(X3[0], X3[0]), "put an nn.Embedding first"),
        (lambda: nn.MultiHeadAttention(1, 2)(X3, X3, attention_mask=np.ones((2, 4))), r"\[:, None, :\]"),
        (
            lambda: nn.MultiHeadAttention(1, 2)(X3, X3, attention_mask=-1e9 * np.tri(4)),
            "not added to the scores",
        ),
        (
            lambda: tg.Sequential([nn.LSTM(2, return_state=True), nn.Dense(1)])(X3),
            "leave out its return_state",
        ),
        (
            lambda: nn.MeanSquaredError()([1, 2], nn.LSTM(1, return_sequences=True)(X3)),
            "Leave return_sequences out",
        ),
        (lambda: nn.Embedding(5, 2)([["cat", "dog"]]), "For an Embedding, number the words"),
        (lambda: nn.Embedding(5, 2, mask_zero=True), "no mask_zero"),
        (lambda: nn.LayerNormalization()(X3[..., :1]), "with one feature"),
        (lambda: tg.Sequential([nn.Dense(1)])([[5000, 300]], training=True), "start with nn.Embedding"),
        (lambda: nn.Adam(clipnorm=0), "clipnorm must be"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises((TypeError, ValueError, tg.MistakeWarning), match=message):
        mistake()
