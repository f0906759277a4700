import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def table():
    """A table with every type of column, in which the columns depend on each other."""
    random = np.random.default_rng(0)
    kind = random.integers(3, size=300)
    return pd.DataFrame(
        {
            "length": 10.0 * kind + random.normal(size=300),
            "weight, dry": 500 - 80.0 * kind + 9 * random.normal(size=300),
            "colour": pd.Categorical(np.array(["red", "green", "blå"])[kind]),
            "is_ripe": kind > 0,
            "shelf": np.array(["top", "low"])[random.integers(2, size=300)],
        }
    )


@pytest.fixture
def bits():
    random = np.random.default_rng(0)
    return (np.repeat(random.random((200, 2)) < 0.5, 4, axis=1) ^ (random.random((200, 8)) < 0.05)).astype(float)


@pytest.fixture
def command(tmp_path):
    def run(*words):
        program = Path(sys.executable).with_name("rbmscope")
        return subprocess.run([program, *words], cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    return run
