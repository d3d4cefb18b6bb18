"""Putting a model to work: exporting it, serving it, and noticing when the world has changed."""

from tinygrad_edu.deploy.drift import DriftMonitor
from tinygrad_edu.deploy.onnx_export import export_onnx
from tinygrad_edu.deploy.server import serve

__all__ = ["DriftMonitor", "export_onnx", "serve"]
