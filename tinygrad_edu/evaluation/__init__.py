"""Measuring a model, choosing between models, and finding out what to try next."""
