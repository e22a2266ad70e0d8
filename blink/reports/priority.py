"""What to mend first."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Mapping
from enum import StrEnum
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)


class Priority(StrEnum):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


def rank(weights: Mapping[Key, int]) -> dict[Key, Priority]:
    """The top quarter by weight is high, the next quarter medium. A weight is views, or else a count of pages.

    Equal weights share the middle of their places, so that a long tail of ties is not all high. No weight is low.
    """
    descending = sorted(-weight for weight in weights.values())

    def priority(weight: int) -> Priority:
        place = (bisect_left(descending, -weight) + bisect_right(descending, -weight) - 1) / 2
        if weight <= 0 or place >= len(descending) / 2:
            return Priority.LOW
        return Priority.HIGH if place < len(descending) / 4 else Priority.MEDIUM

    return {key: priority(weight) for key, weight in weights.items()}
