"""Starts from maps: codes, shapes and resampling."""

import json

import pytest

import cellmill

MODEL = "field fuel: int\nfield mark: int\nmeasure total = sum(fuel)"
PLACE = "ncols 2\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 10\n"


def test_codes_are_looked_up_and_stretched_to_the_grid(tmp_path):
    (tmp_path / "cover.asc").write_text(PLACE + "1 2\n")
    (tmp_path / "fuel.csv").write_text("code,fuel\n1,5\n2,7\n")
    codes = [(tmp_path / "cover.asc", tmp_path / "fuel.csv")]
    model = cellmill.Model.from_source(MODEL)
    sim = cellmill.Simulation(model, (4, 2), codes=codes, resample="auto")
    assert sim["fuel"].tolist() == [[5, 5, 7, 7]] * 2
    results = cellmill.sweep(model, (4, 2), codes=codes, resample="auto", seeds=2, steps=1)
    assert list(results.table()["total"]) == [48, 48]
    with pytest.raises(cellmill.ArgumentError, match="nearest"):
        cellmill.Simulation(model, (4, 2), codes=codes, resample="neerest")


@pytest.mark.parametrize(("value", "expected"), [(3, 3), ("@rank", 9)])
def test_a_shape_is_burnt_where_the_extent_puts_it(tmp_path, value, expected):
    point = {"type": "Point", "coordinates": [25, 5]}
    feature = {"type": "Feature", "geometry": point, "properties": {"rank": 9}}
    (tmp_path / "spark.geojson").write_text(json.dumps(feature))
    sim = cellmill.Simulation(
        cellmill.Model.from_source(MODEL),
        (4, 2),
        burn=[("mark", tmp_path / "spark.geojson", value)],
        extent=(0, 0, 40, 20),
    )
    assert sim["mark"].tolist() == [[0, 0, 0, 0], [0, 0, expected, 0]]
