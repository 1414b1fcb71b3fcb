"""Real ``otter run`` against ``grade``. OTTERMARK_SEEDS=60 tries that many masters."""

import os

import pytest

from generated_masters import compare

SEEDS = range(int(os.environ.get("OTTERMARK_SEEDS", 3)))


@pytest.mark.parametrize("seed", SEEDS)
def test_scores_and_visibility_agree(seed, tmp_path):
    for label, otters, ours in compare(seed, tmp_path):
        assert ours == otters, label
