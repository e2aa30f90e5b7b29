from .dispatch import choose_method

__all__ = ["choose_method"]
