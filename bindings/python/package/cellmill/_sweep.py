"""Runs over parameters and seeds, and what they come to."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from . import _cellmill
from ._builder import Boundary, Codes, Engine, Shapes, Sides, Starts, builder
from ._checks import whole
from ._errors import ArgumentError
from ._model import AnyValue, Model
from ._snapshot import Snapshot

_MOST_SEEDS = 10_000_000


class Estimate(NamedTuple):
    """A measure at the end of some runs, with the ends of its mean's 95 % confidence interval."""

    runs: int
    mean: float
    deviation: float
    low: float
    high: float


class Results:
    """What `sweep` gives. An alternative is one combination of values, and is numbered from 0."""

    def __init__(self, native: _cellmill.Results, conditions: Sequence[str]) -> None:
        self._native, self._conditions = native, conditions

    @property
    def alternatives(self) -> list[dict[str, bool | int | float | str]]:
        """The values of the varied parameters, for each alternative."""
        return [dict(settings) for settings in self._native.alternatives()]

    @property
    def notes(self) -> list[str]:
        """How the runs were done, and what may surprise a person about them."""
        return self._native.notes()

    def table(self) -> dict[str, NDArray[Any]]:
        """Every run as columns, for `pandas.DataFrame`.

        They are `alternative`, the parameters, `seed`, `generation` and the measures. A name that
        is taken gains an underscore.
        """
        numbers, seeds, steps, values = zip(*self._native.rows(), strict=True)
        index, alternatives = np.array(numbers), self.alternatives
        varied = [(name, np.array([it[name] for it in alternatives])) for name in alternatives[0]]
        columns: dict[str, NDArray[Any]] = {}
        for name, column in [
            ("alternative", index),
            *((name, each[index]) for name, each in varied),
            ("seed", np.array(seeds, np.uint64)),
            ("generation", np.array(steps)),
            *zip(self._native.measures(), np.array(values).T, strict=True),
        ]:
            while name in columns:
                name += "_"
            columns[name] = column
        return columns

    def estimates(self, measure: str) -> list[Estimate]:
        """A measure at the end of the runs, for each alternative."""
        return [Estimate(*figures) for figures in self._native.estimates(measure)]

    def ranking(self, measure: str, *, maximize: bool = False) -> list[int]:
        """The alternatives by the mean of a measure, least first unless it is to be maximized."""
        return self._native.ranking(measure, maximize)

    def probability(self, condition: str, alternative: int = 0) -> NDArray[Any]:
        """For each cell, the share of an alternative's runs at whose end a condition held."""
        return self._native.probability(self._find(condition), whole("alternative", alternative))

    def save_probability(
        self, path: str | os.PathLike[str], condition: str, alternative: int = 0
    ) -> None:
        """Writes that as a raster in its place on the map, an array or a picture."""
        self._native.save_probability(
            self._find(condition), whole("alternative", alternative), path
        )

    def save(
        self, folder: str | os.PathLike[str], rank_by: str | None = None, *, maximize: bool = False
    ) -> None:
        """Writes the tables and the plot of `cellmill sweep`, and then removes any journal."""
        self._native.save(folder, rank_by, maximize)

    def _find(self, condition: str) -> int:
        if condition not in self._conditions:
            raise ArgumentError(f"the sweep was not given {condition!r} as a `probability`")
        return self._conditions.index(condition)


def sweep(
    model: Model,
    size: Sides | None = None,
    *,
    vary: Mapping[str, Iterable[AnyValue]] | None = None,
    seeds: SupportsIndex | Iterable[SupportsIndex] = 10,
    steps: int | None = None,
    until_stable: bool = False,
    every: int | None = None,
    probability: str | Iterable[str] = (),
    journal: str | os.PathLike[str] | None = None,
    boundary: Boundary | None = None,
    engine: Engine = "auto",
    adapter: str | None = None,
    threads: int | None = None,
    params: Mapping[str, AnyValue] | None = None,
    starts: Starts | None = None,
    codes: Codes = (),
    burn: Shapes = (),
    resample: str | None = None,
    extent: Sequence[float] | None = None,
    resume: Snapshot | None = None,
) -> Results:
    """Runs a model with every combination of some parameters, and each with many seeds.

    Small worlds are stepped many at a time, and each ends as its own `Simulation` would. The
    arguments that are not listed here are those of `Simulation`.

    Args:
        vary: For each parameter, the values that it takes.
        seeds: The seeds, or how many there are from 0.
        steps: The generations of a run. The default is the model's.
        until_stable: Ends each run when no cell can change again.
        every: Takes the measures at the start and at these intervals too.
        probability: Conditions on a cell's fields, such as `"state == burnt"`, to be counted.
        journal: A file from which the same sweep goes on, if Ctrl-C or a crash cuts it short.
    """
    if not isinstance(seeds, Iterable):
        seeds = range(whole("seeds", seeds, 1, _MOST_SEEDS))
    conditions = [probability] if isinstance(probability, str) else list(probability)
    world = builder(
        model,
        size,
        boundary=boundary,
        engine=engine,
        adapter=adapter,
        threads=threads,
        params=params,
        starts=starts,
        codes=codes,
        burn=burn,
        resample=resample,
        extent=extent,
        resume=resume,
    )
    native = _cellmill.Results(
        world,
        vary=[(name, list(values)) for name, values in dict(vary or {}).items()],
        seeds=[whole("seeds", seed) for seed in seeds],
        steps=None if steps is None else whole("steps", steps),
        until_stable=until_stable,
        every=None if every is None else whole("every", every),
        conditions=conditions,
        journal=journal,
    )
    return Results(native, conditions)
