"""The strings that format 1 of the stored results depends on.

Existing results directories contain these strings, or seeds hashed from them, so none
may change within the format. The same holds for the keys of `methods.METHODS` and for
each `SampleSpec.name`. ``tests/contracts/test_results_format.py`` enforces this.
"""

import hashlib

VERSION = 1

# A file is DIRECTORY/FILE_PATH. The tag is a digest that tells a cell's files apart.
FILE_PATH = "{model}/{dataset}/{splits}-{labels}-{run:02}-{tag}.npz"
FILE_PATTERN = "[!.]*/[!.]*/[!.]*.npz"  # hidden files include macOS's "._" metadata
TAG_LENGTH = 8

# The arrays in a file.
HEADER_ARRAY = "header"
FLIPPED_ARRAY = "flipped"
VALUES_ARRAY = "values"
CURVES_ARRAY = "curves"

# The keys of the JSON header.
VERSION_KEY = "format"
CELL_KEY = "cell"
SETTINGS_KEY = "settings"
TEST_COUNT_KEY = "n_test"
VALUES_KEY = "values"
CURVES_KEY = "curves"

# The keys of the records in the header. Each tuple follows the field order of its
# class: `Cell`, `Cost` or `Removal`. Seeds hash a cell's fields in this order.
CELL_KEYS = ("dataset", "model", "splits", "labels", "run")
COST_KEYS = ("draws", "evaluations", "sample_seconds", "own_seconds")
REMOVAL_KEYS = ("method", "target", "direction")
METHOD_KEY = "method"
CURVE_LENGTH_KEY = "length"

# The keys of the settings. A split's fingerprint is stored under the split's name.
SEED_SETTING = "seed"
NOISE_RATE_SETTING = "noise"
EMPTY_WORTH_SETTING = "empty"
DATASET_SETTING = "table {dataset}"
METHOD_SETTING = "{method} with {model}"
STEPS_SETTING = "steps for {target}"
FIXED_SPLIT_NAME = "fixed split of {dataset}"
RESAMPLED_SPLIT_NAME = "split {run} of {dataset}"
ALL_STEPS = "all"  # the STEPS_SETTING of a curve that removes one point at a time
FINGERPRINT_LENGTH = 16

# The keys within a METHOD_SETTING. OPTION_KEYS maps the name of a parameter to its
# stored key: to rename a parameter, change the left side alone.
DRAW_COUNT_KEY = "draws"
OPTION_KEYS = {
    "min_percent": "above",
    "alpha": "alpha",
    "bag_count": "bags",
    "beta": "beta",
    "contexts": "contexts",
    "fold_count": "folds",
    "k": "k",
    "max_percent": "most",
    "normalize": "normalize",
    "p": "p",
    "sampling": "sampling",
    "truncate": "truncate",
}

# The purposes that seeds are derived for, besides the name of each sample.
MODEL_PURPOSE = "model"
NOISE_PURPOSE = "noise"
REMOVAL_PURPOSE = "removal"
DETECTION_PURPOSE = "detection"


def derive_seed(*parts: object) -> int:
    """Return the first 48 bits of the SHA-256 digest of ``parts``, joined by "/"."""
    text = "/".join(map(str, parts))
    return int(hashlib.sha256(text.encode()).hexdigest()[:12], 16)
