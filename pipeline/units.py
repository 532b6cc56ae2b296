"""Amounts as people write them."""


def as_size(size: float) -> str:
    return _in_units(size, {"TB": 1e12, "GB": 1e9, "MB": 1e6, "kB": 1e3})


def as_time(seconds: float) -> str:
    return _in_units(seconds, {"days": 86_400, "h": 3600, "min": 60, "s": 1})


def _in_units(amount: float, units: dict[str, float]) -> str:
    unit = next((name for name, one in units.items() if amount >= one), list(units)[-1])
    value = amount / units[unit]
    return f"{value:,.{int(0 < value < 9.95)}f} {unit}"
