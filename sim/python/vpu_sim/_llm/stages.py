"""Finds the lengths of prompt at which NPUW changes its calls, with few tries."""

from collections.abc import Callable


def last_prompts(stage_at: Callable[[int], object], low: int, high: int) -> list[int]:
    """The prompts from `low` up to before `high` with which one token more changes the calls."""
    if stage_at(low) == stage_at(high):
        return []
    if stage_at(low + 1) == stage_at(high):
        return [low]
    # Chunks and caches end at round numbers, so the roundest is the best guess.
    middle = max(range(low + 1, high), key=lambda prompt: prompt & -prompt)
    return last_prompts(stage_at, low, middle) + last_prompts(stage_at, middle, high)
