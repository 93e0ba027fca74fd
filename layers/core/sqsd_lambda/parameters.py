"""Read the template's parameters from their environment variables."""

import re
from collections.abc import Mapping


class SettingsError(ValueError):
    """A parameter has a value that is not allowed."""


def variable_name(parameter: str) -> str:
    """`TargetUrl` is `TARGET_URL`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", parameter).upper()


class Parameters:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment

    def text(self, name: str, default: str = "") -> str:
        return self._environment.get(variable_name(name), "").strip() or default

    def items(self, name: str, default: str = "") -> list[str]:
        return [item.strip() for item in self.text(name, default).split(",") if item.strip()]

    def choice(self, name: str, *allowed: str) -> str:
        """One of `allowed`, in any letter case. The first is the default."""
        value = self.text(name, allowed[0]).lower()
        if value not in allowed:
            raise self.error(name, " or ".join(allowed))
        return value

    def flag(self, name: str, *, default: bool) -> bool:
        return self.choice(name, *(("true", "false") if default else ("false", "true"))) == "true"

    def whole(self, name: str, default: int, *, low: int, high: int) -> int:
        value = self.text(name)
        if not value:
            return default
        if not (value.isdecimal() and len(value) < 12 and low <= int(value) <= high):
            raise self.error(name, f"a whole number from {low} to {high}")
        return int(value)

    def rate(self, name: str, *, low: float) -> float | None:
        value = self.text(name)
        if not value:
            return None
        if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", value) or float(value) < low:
            raise self.error(name, f"a number from {low} up, or empty for no limit")
        return float(value)

    def error(self, name: str, allowed: str) -> SettingsError:
        return SettingsError(f"{name} is {self.text(name)!r}, but must be {allowed}")
