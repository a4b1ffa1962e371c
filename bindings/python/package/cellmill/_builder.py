"""The choices for a world, which a simulation and a sweep share."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, SupportsIndex, TypeAlias

from numpy.typing import ArrayLike

from . import _cellmill
from ._arrays import tidy
from ._checks import sides, whole
from ._model import AnyValue, Model, native_of
from ._snapshot import Snapshot, native_snapshot

Sides: TypeAlias = SupportsIndex | Iterable[SupportsIndex]
Boundary: TypeAlias = Literal["wrap", "fixed", "clamp", "reflect", "grow"]
Engine: TypeAlias = Literal["auto", "gpu", "cpu", "events", "reference"]
File: TypeAlias = str | os.PathLike[str]
Starts: TypeAlias = Mapping[str, ArrayLike | File]
Codes: TypeAlias = Iterable[tuple[File, File]]
Shapes: TypeAlias = Iterable[tuple[str, File, AnyValue]]


def builder(
    model: Model,
    size: Sides | None,
    *,
    seed: int | None = None,
    boundary: Boundary | None,
    engine: Engine,
    adapter: str | None,
    threads: int | None,
    tuning: bool = True,
    params: Mapping[str, AnyValue] | None,
    starts: Starts | None,
    codes: Codes,
    burn: Shapes,
    resample: str | None,
    extent: Sequence[float] | None,
    resume: Snapshot | None,
) -> _cellmill.Builder:
    return _cellmill.Builder(
        native_of(model),
        size=None if size is None else sides("size", size),
        seed=None if seed is None else whole("seed", seed),
        boundary=boundary,
        engine=engine,
        adapter=adapter,
        threads=None if threads is None else whole("threads", threads, 1, 4096),
        tuning=tuning,
        params=list(dict(params or {}).items()),
        starts=[
            (field, start if isinstance(start, str | os.PathLike) else tidy(field, start))
            for field, start in dict(starts or {}).items()
        ],
        codes=list(codes),
        burn=list(burn),
        resample=resample,
        extent=extent,
        resume=None if resume is None else native_snapshot(resume),
    )
