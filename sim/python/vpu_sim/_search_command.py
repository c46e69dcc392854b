"""The other end of sim/study/sweep/search.cpp: Optuna chooses the designs of a sweep."""

import math
import random

from ._channel import Answer, Json, answer_questions
from ._errors import BadInput

Places = tuple[int, ...]  # of a design's values along the axes


class Search:
    def __init__(self, axes: list[Json], goals: int, seed: int) -> None:
        try:
            import optuna
        except ImportError as error:
            raise BadInput(f"--search needs Optuna ({error}): pip install 'optuna>=5.1'") from error

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.sizes: list[int] = [axis["size"] for axis in axes]
        self.distributions: dict[str, optuna.distributions.BaseDistribution] = {
            str(number): optuna.distributions.IntDistribution(0, axis["size"] - 1)
            if axis["ordered"]
            else optuna.distributions.CategoricalDistribution(range(axis["size"]))
            for number, axis in enumerate(axes)
        }
        sampler = optuna.samplers.TPESampler(seed=seed, multivariate=True)
        self.study = optuna.create_study(directions=["minimize"] * goals, sampler=sampler)
        self.random = random.Random(seed)
        self.tried: set[Places] = set()
        self.running: list[optuna.Trial] = []
        self.abandoned = optuna.trial.TrialState.FAIL

    def tell(self, outcomes: list[Json]) -> None:
        for trial, outcome in zip(self.running, outcomes, strict=True):
            trial.set_constraint("budgets", math.inf if outcome["excess"] is None else outcome["excess"])
            self.study.tell(trial, outcome["costs"])
        self.running.clear()

    def untried_near(self, places: Places) -> Places:
        walk = list(places)
        while tuple(walk) in self.tried:
            axis = self.random.randrange(len(walk))
            walk[axis] = min(max(walk[axis] + self.random.choice((-1, 1)), 0), self.sizes[axis] - 1)
        return tuple(walk)

    def next_design(self) -> int:
        trial = self.study.ask(self.distributions)
        places = tuple(trial.params[name] for name in self.distributions)
        if places in self.tried:  # a simulation would only give the same again
            self.study.tell(trial, state=self.abandoned)
            places = self.untried_near(places)
            self.study.enqueue_trial(dict(zip(self.distributions, places, strict=True)))
            trial = self.study.ask(self.distributions)
        self.tried.add(places)
        self.running.append(trial)
        return sum(place * math.prod(self.sizes[axis + 1 :]) for axis, place in enumerate(places))


def main() -> None:
    search = None

    def answer(question: Json, _: list[bytearray]) -> Answer:
        nonlocal search
        search = search or Search(question["axes"], question["goals"], question["seed"])
        search.tell(question["outcomes"])
        return {"designs": [search.next_design() for _ in range(question["count"])]}, []

    answer_questions(answer)
