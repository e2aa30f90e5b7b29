from .coalitions import random_coalitions
from .permutations import OrderSample, cost_of_orders, draw_orders, stream_orders
from .subsets import CoalitionSample, draw_subsets, stream_subsets

__all__ = [
    "CoalitionSample",
    "OrderSample",
    "cost_of_orders",
    "draw_orders",
    "draw_subsets",
    "random_coalitions",
    "stream_orders",
    "stream_subsets",
]
