"""Kernels: quicker ways to compute what an op, a rule or an optimizer computes. Tests hold each to that."""
