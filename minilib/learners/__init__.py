"""Fitting one model on many subsets of its training rows, and scoring each fit."""
