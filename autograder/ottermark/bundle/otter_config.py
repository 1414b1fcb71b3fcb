"""Reads otter_config.json's keys: each is honoured, harmless or refused by name."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import msgspec

from ottermark.errors import OttermarkError
from ottermark.records.manifest import OtterConfig

_RATE_LIMITING = {
    "otter.plugins.builtin.RateLimiting",
    "otter.plugins.builtin.rate_limiting.RateLimiting",
}
_UNITS = ("weeks", "days", "hours", "minutes", "seconds", "milliseconds", "microseconds")


def read_otter_config(config: Mapping[str, Any]) -> OtterConfig:
    if config.get("lang", "python") != "python":
        raise OttermarkError("Ottermark grades Python only, and this assignment is in R.")
    if config.get("grade_from_log"):
        raise OttermarkError(
            "Ottermark does not support grading from the log: remove the key 'grade_from_log'."
        )
    try:
        plugins = msgspec.convert(config.get("plugins") or [], list[str | dict[str, Any]])
        limits = [_rate_limit(plugin) for plugin in plugins]
        return msgspec.convert({**config, "rate_limits": limits}, OtterConfig)
    except msgspec.ValidationError as error:
        raise OttermarkError(f"Otter's grading settings are not valid: {error}.") from error


def _rate_limit(plugin: str | dict[str, Any]) -> dict[str, Any]:
    names = [plugin] if isinstance(plugin, str) else [*plugin]
    if len(names) != 1 or names[0] not in _RATE_LIMITING:
        raise OttermarkError(
            f"Of Otter's plugins, Ottermark supports only RateLimiting: remove {', '.join(names)} "
            "from 'plugins'."
        )
    keys = {} if isinstance(plugin, str) else plugin[names[0]]
    try:
        period = timedelta(**{unit: keys.get(unit, 0) for unit in _UNITS})
        return {"most": keys["allowed_submissions"], "seconds": period.total_seconds()}
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
        raise OttermarkError(
            "RateLimiting takes 'allowed_submissions' and a period in numbers, such as 'hours: 1'."
        ) from None
