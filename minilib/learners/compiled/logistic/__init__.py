"""Logistic regression by a warm-started quasi-Newton solver."""
