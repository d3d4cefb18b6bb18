import sys
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.numpy
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import tinygrad_edu as tg
from tests.viz.reading import cards
from tinygrad_edu import nn, pretrained


def reference(path, image):
    """timm's ResNet-18, written out in PyTorch's functions."""
    torch = pytest.importorskip("torch")
    F, w = (
        torch.nn.functional,
        {name: torch.tensor(array) for name, array in safetensors.numpy.load_file(path).items()},
    )

    def step(x, conv, norm, stride):
        x = F.conv2d(x, w[f"{conv}.weight"], stride=stride, padding=w[f"{conv}.weight"].shape[-1] // 2)
        return F.batch_norm(
            x, *(w[f"{norm}.{name}"] for name in ("running_mean", "running_var", "weight", "bias"))
        )

    x = F.max_pool2d(step(torch.tensor(image).permute(2, 0, 1)[None], "conv1", "bn1", 2).relu(), 3, 2, 1)
    for block in (f"layer{stage}.{i}" for stage in range(1, 5) for i in range(2)):
        stride = 2 if f"{block}.downsample.0.weight" in w else 1
        change = step(
            step(x, f"{block}.conv1", f"{block}.bn1", stride).relu(), f"{block}.conv2", f"{block}.bn2", 1
        )
        x = (
            change + (step(x, f"{block}.downsample.0", f"{block}.downsample.1", 2) if stride == 2 else x)
        ).relu()
    return F.linear(x.mean((2, 3)), w["fc.weight"], w["fc.bias"]).numpy()


@pytest.mark.download
def test_the_logits_are_timms():
    import huggingface_hub
    from sklearn.datasets import load_sample_image

    image = pretrained.preprocess(Image.fromarray(load_sample_image("china.jpg")))
    logits = pretrained.resnet18().predict([image])
    assert logits[0].argsort()[:-4:-1].tolist() == [442, 483, 698]
    assert_allclose(
        logits[0, [442, 483, 698]], [-1.1365, -2.7129, -2.7641], atol=1e-3
    )  # as timm itself gives them
    path = huggingface_hub.hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    assert_allclose(logits, reference(path, image), atol=1e-3)
    assert_array_equal(
        pretrained.resnet18(weights=path).without_head().predict([image]),
        pretrained.resnet18(False).predict([image]),
    )


def test_it_is_drawn_fine_tuned_and_saved_like_any_model(rng, tmp_path):
    base = pretrained.resnet18(include_top=False, weights=None)
    assert base.count_params() == 11_176_512 + 9_600  # torchvision's count, and the moving statistics
    base.trainable, base.layers[-2].trainable = False, True
    model, X = tg.Sequential([base, nn.Dense(2)]), rng.normal(size=(4, 32, 32, 3))
    model.compile("sgd", nn.SparseCategoricalCrossentropy(from_logits=True))
    before = [layer.get_weights()[0] for layer in base.layers[-3:-1]]
    model.fit(X, [0, 1, 0, 1], verbose=0)
    assert [
        np.array_equal(old, layer.get_weights()[0])
        for old, layer in zip(before, base.layers[-3:-1], strict=True)
    ] == [True, False]
    assert sum("ResidualBlock" in name for name in cards(tg.draw(model, X, [0, 1, 0, 1]))) == 8
    model.save(tmp_path / "model")
    assert_array_equal(tg.load(tmp_path / "model").predict(X), model.predict(X))


def test_a_new_head_leaves_the_original_alone():
    original = tg.Sequential([nn.Input((2,)), nn.Dense(3, "tanh"), nn.Dense(1)])
    before, model = original.get_weights(), original.without_head()
    assert_array_equal(model.get_weights()[0], before[0])
    model.add(nn.Dense(2))
    model.compile(loss="mse")
    model.fit([[1, 2]], [[3, 4]], verbose=0)
    assert not np.array_equal(model.get_weights()[0], before[0])
    assert_array_equal(original.get_weights()[0], before[0])


def test_wrong_weights_and_wrong_images(tmp_path):
    safetensors.numpy.save_file({"a": np.ones(1)}, tmp_path / "model.safetensors")
    with pytest.raises(ValueError, match=r"lacks conv1\.weight"):
        pretrained.resnet18(weights=tmp_path)
    with pytest.raises(TypeError, match=r"Image\.open"):
        pretrained.preprocess("cat.jpg")
    assert pretrained.preprocess(Image.new("L", (30, 500))).shape == (224, 224, 3)


def test_the_download_is_pinned_and_checked(tmp_path, monkeypatch):
    def download(repository, name, revision):
        assert len(revision) == 40
        safetensors.numpy.save_file({"a": np.ones(1)}, tmp_path / name)
        return tmp_path / name

    monkeypatch.setitem(sys.modules, "huggingface_hub", SimpleNamespace(hf_hub_download=download))
    with pytest.raises(ValueError, match="checksum differs"):
        pretrained.resnet18()
