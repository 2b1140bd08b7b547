"""Numbers and lists as they read in a sentence."""

from collections.abc import Iterable


def count(number: int, noun: str) -> str:
    """Write "1 rater" or "1,200 raters"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str], most: int = 8) -> str:
    """Write "a, b and c", cut short after `most` names."""
    parts = [name if len(name) <= 60 else name[:59] + "…" for name in names]
    if len(parts) > most:
        parts[most:] = [f"{len(parts) - most:,} more"]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def p_text(p_value: float) -> str:
    """Write "p = 0.031" or "p < 0.001"."""
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
