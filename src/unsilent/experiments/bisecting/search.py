"""The most records that all arrive, by doubling and halving."""

from collections.abc import Callable

from msgspec import Struct

from unsilent.experiments.engine import ExperimentError

# What survived a loss is usually the threshold or next to it. A wrong guess costs a trial, so there are few.
_GUESSES = 3


class BisectError(ExperimentError):
    """The search cannot be made. The text says why, and what to do."""


class Trial(Struct, frozen=True, kw_only=True):
    sent: int
    arrived: frozenset[int]
    """The positions of the records that arrived whole."""
    text: str = ""
    """What carried them."""
    error: str = ""

    @property
    def passed(self) -> bool:
        return len(self.arrived) == self.sent


def most_decisions(maximum: int) -> int:
    return 2 * maximum.bit_length() + _GUESSES


class Search:
    """Each number of records is decided once, by the majority of `repeats` trials."""

    def __init__(self, attempt: Callable[[int], Trial], maximum: int, repeats: int = 1) -> None:
        self.attempt, self.maximum, self.repeats = attempt, maximum, repeats
        self.decided: dict[int, Trial] = {}
        self.varied = False

    def at(self, count: int) -> Trial:
        if count not in self.decided:
            votes: dict[bool, list[Trial]] = {True: [], False: []}
            # A tie is a loss.
            while 2 * len(votes[True]) <= self.repeats and 2 * len(votes[False]) < self.repeats:
                trial = self.attempt(count)
                votes[trial.passed].append(trial)
            self.varied |= all(votes.values())
            self.decided[count] = trial
        return self.decided[count]

    def threshold(self, start: int) -> int:
        """`maximum` if nothing is lost up to it."""
        good, count = 0, max(1, min(start, self.maximum))
        while (trial := self.at(count)).passed:
            if count == self.maximum:
                return count
            good, count = count, min(2 * count, self.maximum)
        bad, guess, guesses = count, len(trial.arrived), _GUESSES
        while bad - good > 1:
            is_guess = guesses > 0 and guess > 0
            count = min(max(guess, good + 1), bad - 1) if is_guess else (good + bad) // 2
            guesses -= is_guess
            if (trial := self.at(count)).passed:
                good, guess = count, count + 1
            else:
                bad, guess = count, len(trial.arrived)
        return good

    def holds(self, threshold: int) -> bool:
        """Whether both sides of the threshold come out the same once more."""
        sides = [count for count in (threshold, threshold + 1) if count in self.decided]
        return all(self.attempt(count).passed == self.decided[count].passed for count in sides)
