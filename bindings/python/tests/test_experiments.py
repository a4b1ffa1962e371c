"""Snapshots and sweeps."""

import pickle

import numpy as np
import pytest

import cellmill

FIRE = cellmill.Model.from_source("""
grid 24x16 fixed
param spread: float = 0.5
field fire: bool
init { next fire = cell.x == 0 }
step when at(-1, 0).fire && chance(spread) { next fire = true }
measure burnt = count(fire)
""")


def test_a_snapshot_rolls_back_and_resumes_on_another_engine(tmp_path):
    sim = cellmill.Simulation(FIRE, seed=4, engine="cpu", params={"spread": 0.3})
    sim.step(5)
    snapshot = sim.snapshot()
    sim.step(9)
    later = sim.state_hash()
    sim.params["spread"] = 1.0
    sim.restore(snapshot)
    assert (sim.generation, snapshot.generation) == (5, 5)
    sim.step(9)
    assert sim.state_hash() == later

    snapshot.save(tmp_path / "fire.snapshot")
    opened = cellmill.Snapshot.open(tmp_path / "fire.snapshot")
    for copy in opened, pickle.loads(pickle.dumps(snapshot)):
        other = cellmill.Simulation(FIRE, engine="reference", resume=copy)
        other.step(9)
        assert other.state_hash() == later


def test_a_restore_brings_its_grid_along():
    sim = cellmill.Simulation(FIRE, (8, 4), engine="cpu")
    sim.restore(cellmill.Simulation(FIRE, engine="cpu").snapshot())
    assert sim["fire"].shape == sim.shape == (16, 24)


def test_an_unsuitable_snapshot_is_refused():
    snapshot = cellmill.Simulation(FIRE, engine="cpu").snapshot()
    life = cellmill.Simulation(cellmill.Model.builtin("life"), (8, 8), engine="cpu")
    with pytest.raises(cellmill.ArgumentError, match="model"):
        life.restore(snapshot)
    with pytest.raises(cellmill.Error, match="cut short"):
        cellmill.Snapshot.from_bytes(snapshot.to_bytes()[:-5])
    with pytest.raises(TypeError, match="Snapshot"):
        life.restore("life.snapshot")


def test_a_sweep_equals_its_single_runs(tmp_path):
    vary = {"spread": np.array([0.75, 0.25])}
    results = cellmill.sweep(FIRE, vary=vary, seeds=6, steps=12, probability="fire", engine="cpu")
    table, fires = results.table(), []
    assert list(table) == ["alternative", "spread", "seed", "generation", "burnt"]
    for spread, seed, burnt in zip(table["spread"], table["seed"], table["burnt"], strict=True):
        sim = cellmill.Simulation(FIRE, seed=seed, engine="cpu", params={"spread": spread})
        sim.step(12)
        assert sim.measure("burnt") == burnt
        fires.append(sim["fire"])
    assert results.probability("fire", 1) == pytest.approx(np.mean(fires[6:], axis=0))
    assert results.ranking("burnt") == [1, 0]
    assert results.alternatives[1] == {"spread": 0.25}
    estimate = results.estimates("burnt")[0]
    assert estimate.low < estimate.mean == pytest.approx(table["burnt"][:6].mean())
    results.save(tmp_path, "burnt")
    assert (tmp_path / "ranking.csv").read_text().splitlines()[1].startswith("1,2,0.25,")
    with pytest.raises(cellmill.ArgumentError, match="spred"):
        cellmill.sweep(FIRE, vary={"spred": [0.1]})
