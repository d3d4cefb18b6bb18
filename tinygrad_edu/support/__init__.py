"""Helpers that every floor above may use. Nothing here knows of tensors or models."""
