"""A model's cells, and the engine that steps them."""

from __future__ import annotations

import math
import os
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _cellmill
from ._arrays import Box, Item, select, tidy
from ._builder import Boundary, Codes, Engine, Shapes, Sides, Starts, builder
from ._checks import known, point, sides, whole
from ._errors import ArgumentError
from ._model import AnyValue, Model, native_of
from ._params import Params
from ._picture import Picture, Slice, view
from ._snapshot import Snapshot, native_snapshot

Key: TypeAlias = str | tuple[str | Item, ...]
Point: TypeAlias = Iterable[SupportsIndex]

_FOREVER = 2**64 - 1
# The seconds that `step_for` goes without a look for Ctrl-C.
_TURN = 0.2
# A notebook's picture is scaled toward the first width, and shrunk to the second.
_LEAST_SHOWN, _MOST_SHOWN = 512, 1024
# A notebook draws no grid of more cells, since a mere `sim` must answer at once.
_MOST_CELLS_SHOWN = 2**26


class Simulation:
    """A model's cells, and the engine that steps them.

    `sim["field"]` is a copy of a field, as an array of `sim.shape`: (height, width) in 2-D.
    Numbers and slices after the name select a part, as in `sim["field", 10:20, 5]`. To change
    cells, assign to either form an array of that shape, or one value for them all.

    Any thread may use it. Calls take turns, and others land between the generations of a long step.
    As a context manager, it is closed at the end.

    Args:
        model: The rule.
        size: The sides of the grid, width first. The default is the start's, or else the model's.
        seed: The seed of every random draw. The default is 0.
        boundary: What lies beyond the edges. The default is the model's.
        engine: What steps the cells. A named engine runs or fails; it never falls back.
        adapter: Uses the GPU whose name contains this text.
        threads: For the `cpu` and `events` engines. The default is one for each core.
        tuning: Whether kernels may be chosen by a short trial, kept in the user's cache folder.
        params: Parameters, set in time for the model's `init` to see them.
        starts: For each field an array or a file, centered if it is smaller than the grid.
        codes: Pairs of a map of codes and a CSV table, which has a column for each field to start.
        burn: A field, a GeoJSON file, and the value for its shapes; "@NAME" is each one's property.
        resample: Stretches every start to the grid: auto, nearest, mode, bilinear or average.
        extent: The grid's west, south, east and north, if no raster gives them.
        resume: A snapshot to go on from. Any `params` and `seed` replace its own.
    """

    def __init__(
        self,
        model: Model,
        size: Sides | None = None,
        *,
        seed: int | None = None,
        boundary: Boundary | None = None,
        engine: Engine = "auto",
        adapter: str | None = None,
        threads: int | None = None,
        tuning: bool = True,
        params: Mapping[str, AnyValue] | None = None,
        starts: Starts | None = None,
        codes: Codes = (),
        burn: Shapes = (),
        resample: str | None = None,
        extent: Sequence[float] | None = None,
        resume: Snapshot | None = None,
    ) -> None:
        choices = builder(
            model,
            size,
            seed=seed,
            boundary=boundary,
            engine=engine,
            adapter=adapter,
            threads=threads,
            tuning=tuning,
            params=params,
            starts=starts,
            codes=codes,
            burn=burn,
            resample=resample,
            extent=extent,
            resume=resume,
        )
        self._native, self._model = _cellmill.Simulation(choices), model
        self._note_grid()

    def _note_grid(self) -> None:
        self._size = tuple(self._native.size())
        self._is_endless = self.boundary in ("grow", "tube", "strip")

    @property
    def model(self) -> Model:
        """The model that is running."""
        return self._model

    @property
    def size(self) -> tuple[int, ...]:
        """The sides of the grid, width first. With no edge, it is the box of the live cells."""
        return tuple(self._native.size()) if self._is_endless else self._size

    @property
    def origin(self) -> tuple[int, ...]:
        """The top left cell of the grid, x first, which is at zero unless the world has no edge."""
        return tuple(self._native.origin()) if self._is_endless else (0,) * len(self._size)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of a field's array: the size, backward."""
        return self.size[::-1]

    @property
    def boundary(self) -> str:
        """What lies beyond the edges."""
        return self._native.boundary()

    @property
    def generation(self) -> int:
        """The number of generations run."""
        return self._native.generation()

    @property
    def engine(self) -> str:
        """The engine that steps the cells now, which is never `auto`."""
        return self._native.engine()

    @property
    def adapter(self) -> str | None:
        """The GPU, if one is in use."""
        return self._native.adapter()

    @property
    def notes(self) -> list[str]:
        """What may surprise a person about this run, such as how a start file was understood."""
        return self._native.notes()

    @property
    def params(self) -> Params:
        """The parameters: `sim.params["wind"] = 0.4` sets one, and compiles nothing."""
        return Params(self)

    def step(self, generations: int = 1) -> None:
        """Runs this many generations, without the GIL. A GPU may still be at work on return.

        Ctrl-C stops it at a whole generation, from which it can go on. One call for many
        generations is faster than a call for each.
        """
        if type(generations) is not int or not 0 <= generations <= _FOREVER:
            generations = whole("generations", generations)
        while generations:
            generations, _ = self._native.run(generations, False)

    def step_until_stable(self, limit: int | None = None) -> bool:
        """Steps until no cell can change again, or for `limit` generations.

        It returns whether the world is stable, and is then at the generation of the last change.
        """
        left = _FOREVER if limit is None else whole("limit", limit)
        while True:
            left, is_stable = self._native.run(left, True)
            if not left:
                return is_stable

    def step_for(self, seconds: float) -> int:
        """Runs as many generations as fit in this time, at least one, and returns their number."""
        end, done = time.monotonic() + seconds, 0
        while seconds > _TURN:
            done += self._native.step_for(_TURN)
            seconds = end - time.monotonic()
            if seconds <= 0:
                return done
        return done + self._native.step_for(seconds)

    def finish(self) -> None:
        """Waits until all steps are done. Reading and measuring wait too; timing needs this."""
        self._native.finish()

    def measure(self, name: str) -> int | float:
        """Takes one of the model's measures, where the cells are stored. An int is exact."""
        return self._native.measure(known(name, self._model.measures, self._native.measure))

    def state_hash(self) -> int:
        """A 64-bit hash of the size and the cells, the same on every engine, device and version."""
        return self._native.state_hash()

    def swap(self, model: Model) -> None:
        """Changes the rule. Fields that keep their name and type keep their values.

        If it fails, the old rule stays.
        """
        self._native.swap(native_of(model))
        self._model = model

    def snapshot(self) -> Snapshot:
        """All of the simulation as it is now, in memory."""
        return Snapshot(self._native.snapshot())

    def restore(self, snapshot: Snapshot) -> None:
        """Goes back, or forward, to a snapshot of the same model. If it fails, nothing changes."""
        self._native.restore(native_snapshot(snapshot))
        self._note_grid()

    def __getitem__(self, key: Key) -> NDArray[Any]:
        """Copies out a field, or a part of it. One cell is a NumPy scalar."""
        field, box = self._locate(key)
        if 0 in box.size:
            return np.empty(box.shape, self._model.fields[field].dtype)
        return self._native.read(field, box.origin, box.size).reshape(box.shape)[()]

    def __setitem__(self, key: Key, values: ArrayLike | AnyValue) -> None:
        """Replaces a field, or a part of it. If a value does not fit, nothing changes."""
        field, box = self._locate(key)
        if not isinstance(values, str):
            array = tidy(field, values)
            if array.ndim:
                self._write(field, box, array)
                return
            values = array.item()
        if 0 not in box.size:
            self._native.paint_rect(field, values, box.origin, box.size)

    def __contains__(self, field: object) -> bool:
        return field in self._model.fields

    # It has `__getitem__`, but is no sequence.
    __iter__ = None

    def __reduce__(self) -> NoReturn:
        raise TypeError("a simulation cannot be copied or pickled; its `snapshot()` can")

    def paint_rect(self, field: str, value: AnyValue, origin: Point, size: Point) -> None:
        """Gives a field one value in a box. Points are x first; cells off the grid are left out."""
        box = point("origin", origin), sides("size", size)
        self._native.paint_rect(self._field(field), value, *box)

    def paint_disc(self, field: str, value: AnyValue, center: Point, radius: float) -> None:
        """As `paint_rect`, for the cells no further than `radius` from `center`."""
        self._native.paint_disc(self._field(field), value, point("center", center), radius)

    def paint_line(self, field: str, value: AnyValue, start: Point, end: Point) -> None:
        """As `paint_rect`, for a line one cell thick, with both its ends."""
        self._native.paint_line(self._field(field), value, point("start", start), point("end", end))

    def picture(
        self, *, scale: int | None = None, shrink: int | None = None, slice: Slice | None = None
    ) -> Picture:
        """Draws the cells in the model's colors.

        By default a square cell is one pixel, and a hexagonal or 3-D grid about 1,000 pixels wide.

        Args:
            scale: Makes each cell this many pixels wide.
            shrink: Makes each pixel the mean of a square this many cells wide.
            slice: Draws one plane of a 3-D grid, such as `("z", 10)`.
        """
        with self._warning():
            return Picture(self._native.picture(view(scale, shrink, slice)))

    def save(
        self,
        path: str | os.PathLike[str],
        field: str | None = None,
        *,
        scale: int | None = None,
        shrink: int | None = None,
        slice: Slice | None = None,
        colormap: str | None = None,
        range: tuple[float, float] | None = None,
    ) -> None:
        """Writes a file, whole or not at all. `scale`, `shrink` and `slice` are as for `picture`.

        Args:
            path: Its extension picks the format. Missing folders are made.
            field: The values to write. With none, an image is a picture in the model's colors, and
                a data file holds the first field.
            colormap: Makes an image show the field along a color map, such as `viridis`.
            range: The values at the ends of that map, or of a file's levels.
        """
        field = None if field is None else self._field(field)
        with self._warning():
            self._native.save(path, field, view(scale, shrink, slice), colormap, range)

    def close(self) -> None:
        """Frees the cells now, and not when the last reference goes. Nothing else then works."""
        self._native.close()

    def __enter__(self) -> Simulation:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        try:
            size, state = self.size, f"at generation {self.generation} on {self.engine}"
        except ArgumentError:
            size, state = self._size, "closed"
        return f"<cellmill.Simulation {self._model.name!r}, {'x'.join(map(str, size))}, {state}>"

    def _repr_png_(self) -> bytes | None:
        side = max(self.size)
        if math.prod(self.size) > _MOST_CELLS_SHOWN:
            return None
        if len(self.size) == 3 or self._model.is_hexagonal:
            return self.picture().to_png()
        if side > _MOST_SHOWN:
            return self.picture(shrink=math.ceil(side / _MOST_SHOWN)).to_png()
        return self.picture(scale=max(_LEAST_SHOWN // side, 1)).to_png()

    @contextmanager
    def _warning(self) -> Iterator[None]:
        """Warns of each note that the work within adds: a float that is no longer a number."""
        before = self.notes
        yield
        for note in self.notes:
            if note not in before:
                warnings.warn(note, RuntimeWarning, stacklevel=4)

    def _field(self, name: str) -> str:
        return known(name, self._model.fields, lambda name: self._native.read(name, [0], [1]))

    def _locate(self, key: Any) -> tuple[str, Box]:
        field, *index = key if isinstance(key, tuple) and key else (key,)
        box = select(index, self.shape)
        if self._is_endless:
            origin = [at + corner for at, corner in zip(box.origin, self.origin, strict=True)]
            box = box._replace(origin=origin)
        return self._field(field), box

    def _write(self, field: str, box: Box, array: NDArray[Any]) -> None:
        if array.shape != box.shape:
            hint = "; an array's height comes before its width" * (array.shape[::-1] == box.shape)
            raise ArgumentError(
                f"the cells of `{field}` have the shape {box.shape}, not {array.shape}{hint}"
            )
        if array.size:
            self._native.write(field, box.origin, array.reshape(box.size[::-1]))
