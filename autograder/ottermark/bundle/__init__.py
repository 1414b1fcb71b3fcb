"""The autograder zip: ours, or one made by stock Otter."""

from ottermark.bundle.opening import (
    FILES,
    MAX_BYTES,
    MAX_FILES,
    SOLUTION,
    Bundle,
    open_bundle,
    read_manifest,
    write_manifest,
)

__all__ = [
    "FILES",
    "MAX_BYTES",
    "MAX_FILES",
    "SOLUTION",
    "Bundle",
    "open_bundle",
    "read_manifest",
    "write_manifest",
]
