"""Reads otter_config.json's keys: each is honoured, harmless or refused by name."""

from collections.abc import Mapping
from typing import Any

import msgspec

from ottermark.errors import OttermarkError
from ottermark.records.manifest import OtterConfig

_REFUSED = {"grade_from_log": "grading from the log", "plugins": "Otter's plugins"}


def read_otter_config(config: Mapping[str, Any]) -> OtterConfig:
    if config.get("lang", "python") != "python":
        raise OttermarkError("Ottermark grades Python only, and this assignment is in R.")
    for key, feature in _REFUSED.items():
        if config.get(key):
            raise OttermarkError(f"Ottermark does not support {feature}: remove the key '{key}'.")
    try:
        return msgspec.convert(config, OtterConfig)
    except msgspec.ValidationError as error:
        raise OttermarkError(f"Otter's grading settings are not valid: {error}.") from error
