"""Plots, made with Matplotlib. Each function returns its figure."""
