"""Cellular automata: write a rule once, and step it on any GPU or CPU.

>>> import cellmill
>>> sim = cellmill.Simulation(cellmill.Model.from_rule("B3/S23"), size=(8, 5))
>>> sim["alive"] = False
>>> sim["alive", 2, 1:4] = True
>>> sim.step()
>>> sim["alive", :, 2].tolist()
[False, True, True, True, False]

Sizes and points are x first, as in a model. Arrays and their indices are NumPy's: y before x.
"""

import os

from . import _cellmill
from ._errors import (
    ArgumentError,
    Error,
    FileError,
    GpuError,
    ModelError,
    TooLargeError,
    UnknownNameError,
)
from ._model import Measure, Model, Variable
from ._params import Params
from ._picture import Picture
from ._simulation import Simulation
from ._snapshot import Snapshot
from ._sweep import Estimate, Results, sweep

__all__ = [
    "ArgumentError",
    "Error",
    "Estimate",
    "FileError",
    "GpuError",
    "Measure",
    "Model",
    "ModelError",
    "Params",
    "Picture",
    "Results",
    "Simulation",
    "Snapshot",
    "TooLargeError",
    "UnknownNameError",
    "Variable",
    "sweep",
]
__version__: str = _cellmill.VERSION

# Tracebacks then use the public names.
for _error in Error, UnknownNameError, *Error.__subclasses__():
    _error.__module__ = __name__

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_cellmill.note_fork)
