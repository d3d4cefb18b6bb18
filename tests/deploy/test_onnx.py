import numpy as np
import pytest
from numpy.testing import assert_allclose

import tinygrad_edu as tg
from tests.autograd.op_table import SAMPLES
from tinygrad_edu import nn
from tinygrad_edu.autograd.graph import ancestors
from tinygrad_edu.deploy import export_onnx
from tinygrad_edu.deploy.onnx_ops import TRANSLATIONS

onnx, runtime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")


class Function(tg.Model):
    def __init__(self, function, shape=(4,)):
        self.function = function
        self.build((None, *shape))

    def call(self, x):
        return self.function(x)


@pytest.fixture
def check(tmp_path, rng):
    def compare(model, shape):
        export_onnx(model, tmp_path / "model.onnx", shape)
        session = runtime.InferenceSession(tmp_path / "model.onnx")
        for m in 1, 7:
            X = rng.normal(size=(m, *shape)).astype(np.float32)
            (found,), expected = session.run(None, {"input": X}), model.predict(X)
            assert (found.shape, found.dtype) == (expected.shape, np.float32)
            assert_allclose(found, expected, rtol=1e-4, atol=1e-4)

    return compare


def result_of(sample):
    return sample.ours(*(tg.Tensor(x, requires_grad=True) for x in sample.inputs))


def ops_of(sample):
    return {node.op for node in ancestors(result_of(sample)._node)} - {None}


EXPORTED = [sample for sample in SAMPLES if ops_of(sample) <= TRANSLATIONS.keys()]


def test_every_translation_is_tried():
    assert set().union(*map(ops_of, EXPORTED)) == set(TRANSLATIONS)


@pytest.mark.parametrize("sample", EXPORTED, ids=lambda sample: sample.name)
def test_the_op_table(check, sample):
    def function(x):  # the inputs are made to depend on x, or they would be folded into one constant
        return x * sample.ours(*(tg.Tensor(each) + 0 * x.sum() for each in sample.inputs)).reshape(1, -1)

    model = Function(function, (1,))
    result = result_of(sample)
    indexes = [
        node.options["index"] for node in ancestors(result._node) if node.op and node.op.name == "gather"
    ]
    picks = [
        [np.asarray(part) for part in index if isinstance(part, int | list | np.ndarray)] for index in indexes
    ]
    if sample.name.startswith("sort"):
        with pytest.raises(NotImplementedError, match="sort uses, has no ONNX form"):
            check(model, (1,))
    elif any(
        any(p.ndim for p in each) and (len(each) > 1 or (each[0].dtype == bool and each[0].ndim > 1))
        for each in picks
    ):
        with pytest.raises(NotImplementedError, match="gather"):
            check(model, (1,))
    else:
        check(model, (1,))


IMAGE_LAYERS = [
    *(nn.Conv2D(3, (2, 3), strides=2, padding="same"), nn.Conv2D(3, 2, dilation_rate=2, use_bias=False)),
    *(
        nn.MaxPooling2D(3, 2, "same"),
        nn.AveragePooling2D(3, 2, "same"),
        nn.GlobalAveragePooling2D(),
        nn.Flatten(),
    ),
    *(nn.UpSampling2D((2, 3)), nn.UpSampling2D(interpolation="bilinear"), nn.ZeroPadding2D(((1, 0), 2))),
    *(nn.LayerNormalization(), nn.ReLU(1, 0.1, 0.2), nn.Softmax(1)),
    *(
        nn.Reshape((-1, 2)),
        nn.BatchNormalization(),
        nn.Normalization(),
        nn.Dropout(0.5),
        nn.LeakyReLU(),
        nn.Dense(3, "softmax"),
    ),
    *(
        nn.RandomFlip(),
        nn.RandomRotation(0.1),
        nn.RandomTranslation(0.1, 0.1),
        nn.RandomWarp(),
        nn.RandomZoom(0.1),
        nn.GaussianNoise(1),
    ),
]
SIGNAL_LAYERS = [
    nn.Conv1D(2, 3, padding=(2, 0)),
    nn.MaxPooling1D(),
    nn.AveragePooling1D(),
    nn.GlobalAveragePooling1D(),
    nn.Activation("softplus"),
    nn.SimpleRNN(3, go_backwards=True),
    nn.LSTM(3, return_sequences=True),
]


def test_every_layer_is_tried():
    ours = {kind for kind in map(vars(nn).get, nn.__all__) if issubclass(kind, nn.Layer)}
    tried = {type(layer) for layer in IMAGE_LAYERS + SIGNAL_LAYERS} | {nn.TableEncoder}  # in tests/tables
    tried |= {nn.Add, nn.Concatenate, nn.Dot, nn.Embedding, nn.MultiHeadAttention}  # in tests/graphs
    assert ours - tried == {nn.Layer, nn.Input}


@pytest.mark.parametrize("layer", IMAGE_LAYERS + SIGNAL_LAYERS, ids=str)
def test_each_layer(check, rng, layer):
    shape = (7, 6, 2) if layer in IMAGE_LAYERS else (7, 2)
    model = tg.Sequential([nn.Input(shape), layer])
    model.set_weights([rng.uniform(0.5, 1, weight.shape) for weight in model.weights])
    check(model, shape)


def test_resnet_and_the_versions(check, tmp_path):
    model = tg.pretrained.resnet18(weights=None)
    with pytest.raises(ValueError, match="input_shape="):
        export_onnx(model, tmp_path / "model.onnx")
    check(model, (32, 32, 3))
    written = onnx.load(tmp_path / "model.onnx")
    assert (written.opset_import[0].version, written.ir_version) == (17, 8)


def test_a_users_recurrent_model_with_shapes_that_follow_the_batch(check):
    class Recurrent(tg.Model):
        def __init__(self):
            self.cell = nn.Dense(3, "tanh")

        def call(self, x):
            state = np.zeros((len(x), 3))
            for t in range(x.shape[1]):
                state = self.cell(np.concatenate([x[:, t], state], axis=1))
            return (state.reshape(-1, 1) * 2).reshape(len(x), 3)

    model = Recurrent()
    model.build((None, 4, 2))
    check(model, (4, 2))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.where(x > 0, x, 0) + x * (x < 0.5) + x * ((x >= -1) & ~(x > 1) | (x <= -2)),
        lambda x: x * ((x > 0) + (x > 1)) + (x == x.max()) * 2.0 - (x != x.min()).astype(float),
        lambda x: x / len(x) + (1 / len(x)) * x.detach() + np.zeros_like(x) + np.full((len(x), 1), 3.0),
        lambda x: x + np.sign(x.data) * np.floor(x.data) + np.ceil(x.data) + (3 * x.data).astype(int),
        lambda x: (
            tg.grad(lambda z: (z**3).sum())(x * tg.Tensor(2.0, True)) + tg.grad(lambda z: (z * z).sum())(x)
        ),
        lambda x: np.where(np.isnan(x) | np.isinf(x), 0, x) * np.isfinite(x),
        lambda x: np.pad(x, [(0, 0), (1, 2)], "reflect")[::2],
    ],
)
def test_masks_and_sizes_are_exported_as_they_are_computed(check, function):
    check(Function(function), (4,))


def test_a_value_that_leaves_the_graph_without_changing_any_trial_is_pointed_out(check):
    def careful(x):
        if x.max() > 50:
            raise RuntimeError("Scale the inputs.")
        return 2 * x

    with pytest.warns(tg.MistakeWarning, match=r"an if or bool\(\), in line \d+ of .*test_onnx"):
        check(Function(careful), (4,))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x - x.max().item(),
        lambda x: x / 255 if x.max() > 100 else x,
        lambda x: x + 1 if x.min() >= 0 else x,
        lambda x: x if len(x) > 1 else -x,
        lambda x: x if len(x) != 32 else -x,
        lambda x: x[: len(x) - 1],
        lambda x: x + np.random.default_rng().normal(),
        lambda x: tg.Tensor([[1.0]]),
    ],
)
def test_what_would_be_frozen_wrongly_is_refused(tmp_path, function):
    with pytest.raises(ValueError, match="cannot be exported"):
        export_onnx(Function(function), tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


def test_an_op_with_no_onnx_form_is_named(tmp_path):
    @tg.Op.define()
    def mystery(x):
        return x

    with pytest.raises(NotImplementedError, match="mystery has no ONNX form"):
        export_onnx(Function(mystery), tmp_path / "model.onnx")
