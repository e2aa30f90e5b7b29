"""Samples: the permutations or coalitions that were drawn, and their worths.

Drawing is expensive and estimating is cheap, so they are separate steps: one sample
can serve several estimators, or one estimator at several budgets. Each ``draw_``
function returns a whole sample. Its ``stream_`` counterpart yields the same sample
in blocks, so that memory does not grow with the budget.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
