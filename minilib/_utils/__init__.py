"""Helpers that every layer uses. Nothing here knows about games or methods."""
