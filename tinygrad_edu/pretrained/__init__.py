"""Networks that someone else has trained, built from our own layers."""

from tinygrad_edu.pretrained.resnet import preprocess, resnet18

__all__ = ["preprocess", "resnet18"]
