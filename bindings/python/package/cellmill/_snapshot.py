"""All of a simulation at one generation."""

from __future__ import annotations

import os
from collections.abc import Callable

from . import _cellmill


class Snapshot:
    """All of a simulation at one generation: its grid, cells, parameters, seed and pending events.

    `Simulation.snapshot` takes one. It never changes, suits any engine, and can be pickled.
    """

    def __init__(self, native: _cellmill.Snapshot) -> None:
        self._native = native

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Snapshot:
        """Reads a file. One that is damaged, or from a newer version, is refused."""
        return cls(_cellmill.Snapshot.open(path))

    @classmethod
    def from_bytes(cls, data: bytes) -> Snapshot:
        """Reads what `to_bytes` gave."""
        return cls(_cellmill.Snapshot.from_bytes(data))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a file, whole or not at all, which `cellmill run --resume` reads too."""
        self._native.save(path)

    def to_bytes(self) -> bytes:
        """What its file would hold."""
        return self._native.to_bytes()

    @property
    def generation(self) -> int:
        """The generation at which it was taken."""
        return self._native.generation()

    def __reduce__(self) -> tuple[Callable[[bytes], Snapshot], tuple[bytes]]:
        return Snapshot.from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"<cellmill.Snapshot {self._native.model_name()!r}, at generation {self.generation}>"


def native_snapshot(snapshot: Snapshot) -> _cellmill.Snapshot:
    if not isinstance(snapshot, Snapshot):
        raise TypeError(f"expected a Snapshot, not {type(snapshot).__name__}")
    return snapshot._native
