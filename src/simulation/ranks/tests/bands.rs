//! Starts, levels and copies whose bands are left with the ranks.

use std::sync::Arc;

use super::job;
use crate::grid::{Patch, Rect};
use crate::{Builder, EngineKind, Frames, Grid, Model, Output, Resampling, Simulation};

/// Three bands.
const SIZE: [usize; 2] = [1100, 2000];

fn on_cpu(source: &str) -> Builder {
    Simulation::builder(&Model::from_source(source).unwrap()).engine(EngineKind::Cpu)
}

/// The hash and the notes after a step, in one process and on three ranks.
fn assert_alike(builder: Builder) {
    let ranks = job(3, &builder.model);
    let [whole, cut] = [builder.clone(), builder.ranks(&ranks)].map(|builder| {
        let mut sim = builder.build().unwrap();
        sim.step(1).unwrap();
        (sim.state_hash().unwrap(), sim.notes())
    });
    assert_eq!(whole, cut);
    assert!(ranks.0.bands.load(std::sync::atomic::Ordering::Relaxed) > 1);
}

#[test]
fn rank_0_keeps_only_its_share_of_bands() {
    let store = job(4, &Model::builtin("life").unwrap()).store();
    let band = |y| Patch::filled(Rect::whole([9, 1].into()).moved([0, y, 0]), 8, y as u32);
    let mut bands = store.gather((0..41).map(|y| Ok(band(y)))).unwrap();
    for index in (0..41).cycle().take(410) {
        bands.get_mut(index).unwrap();
    }
    bands.get_mut(5).unwrap().set(0, 0, 200);
    let column = bands.read(Rect::whole([1, 43].into()), 8, 99).unwrap();
    let expected = (0..5).chain([200]).chain(6..41).chain([99, 99]);
    assert_eq!(column.unpack(), Vec::from_iter(expected));

    let seen = Vec::from_iter(bands.iter().map(|it| Arc::downgrade(&it.unwrap())));
    let here = seen.iter().filter(|it| it.strong_count() > 0).count();
    assert!((10..=16).contains(&here), "{here} of 41");
}

#[test]
fn maps_with_nodata_and_shapes_start_a_world_as_in_one_process() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let row = |y| {
        (0..30)
            .map(|x| format!("{} ", (x * 7 + y * 3) % 11))
            .collect::<String>()
            + "\n"
    };
    let header = "ncols 30\nnrows 40\nxllcorner 0\nyllcorner 0\ncellsize 10\nNODATA_value 4\n";
    std::fs::write(
        path("a.asc"),
        header.to_owned() + &String::from_iter((0..40).map(row)),
    )
    .unwrap();
    let shapes = r#"{"type": "MultiPolygon", "coordinates":
        [[[[9, 9], [290, 30], [100, 390], [9, 9]]], [[[0, 399], [50, 0], [60, 399], [0, 399]]]]}"#;
    std::fs::write(path("a.json"), shapes).unwrap();
    let source = "grid 8x8 fixed; field a: int(0..=15); field b: bool; field cell_width: float
        init { next b = chance(0.1) }
        step { next a = max(a, at(0, 1).a) }";
    let builder = on_cpu(source).size(SIZE).resample(Resampling::Nearest);
    let builder = builder.start_file(Some("a"), path("a.asc"));
    assert_alike(
        builder
            .burn("a", path("a.json"), 13)
            .burn("b", path("a.json"), true),
    );
}

#[test]
fn pictures_patterns_and_frames_are_as_in_one_process() {
    let folder = tempfile::tempdir().unwrap();
    let life = Simulation::builder(&Model::builtin("life").unwrap()).engine(EngineKind::Cpu);
    let mut soup = life.clone().size(SIZE).build().unwrap();
    for name in ["a.png", "a.rle"] {
        let path = folder.path().join(name);
        soup.save(Output::new(&path).field("alive")).unwrap();
        assert_alike(life.clone().start_file(None, path));
    }

    let mut cut = life
        .size(SIZE)
        .ranks(&job(3, soup.model()))
        .build()
        .unwrap();
    let frames = Output::new(folder.path().join("%d.png")).field("alive");
    let mut frames = Frames::new(&mut cut, frames).unwrap();
    cut.rehearse(|it| it.step(3)).unwrap().unwrap();
    frames
        .record(&mut cut)
        .and(cut.step(1))
        .and(frames.finish())
        .unwrap();
    let [whole, frame] =
        ["a.png", "0.png"].map(|it| std::fs::read(folder.path().join(it)).unwrap());
    assert!(whole == frame);
}

#[test]
fn levels_make_the_same_world_on_ranks() {
    let source = "grid 8x8 wrap; field guide: fixed; field h: fixed
        pass rough { next h = h + guide + fixed(random_int(0, 9)) }
        pass blur { next h = (h + at(0, 1).h + at(1, 0).h) / 3 }
        level 16 { rough }
        level 512 to grid { rough; blur }
        step { next h = at(0, -1).h }";
    let guide = Grid::from_fn([1200, 1900], |[x, y, _]| (x * y % 17) as f32);
    assert_alike(on_cpu(source).size(SIZE).start("guide", guide));
}

#[test]
fn ranks_read_their_own_cells_of_an_array_in_either_order() {
    let folder = tempfile::tempdir().unwrap();
    let (path, space) = (folder.path().join("a.npy"), folder.path().join("a.ma"));
    let text = "[top]\ncomponents : a\n[a]\ntype : cell\ndim : (2,2,2)\ndelay : transport\nborder : wrapped\n\
        defaultDelayTime : 1\nneighbors : (0,0,0)\ninitialValue : 0\nlocalTransition : r\n[r]\nrule : 1 1 { t }\n";
    std::fs::write(&space, text).unwrap();
    let planes = Simulation::builder(&Model::open(space).unwrap());
    let worlds = [
        (on_cpu("grid 70x60; field n: int"), "(50, 66)"),
        (on_cpu("grid 11x12x50; field n: int"), "(44, 5, 9)"),
        (planes.size([11, 50, 5]), "(44, 9, 5)"),
    ];
    for ((builder, shape), order) in worlds.iter().flat_map(|it| [(it, "False"), (it, "True")]) {
        let header = format!("{{'descr': '|u1', 'fortran_order': {order}, 'shape': {shape}, }}");
        let mut file = [
            b"\x93NUMPY\x01\x00\x76\x00",
            format!("{header:117}\n").as_bytes(),
        ]
        .concat();
        file.extend((0..3300).map(|it| (it % 251) as u8));
        std::fs::write(&path, file).unwrap();
        let size = builder.size.unwrap_or(builder.model.size());
        let builder = builder.clone().size(size).start_file(None, &path);
        let cut = builder.clone().ranks(&job(3, &builder.model));
        let mut cut = cut.build_from_arrays().unwrap().unwrap();
        let name = &builder.model.fields()[0].name;
        let expected = builder.build().unwrap().read::<f64>(name).unwrap();
        assert!(cut.read(name).unwrap() == expected, "{shape} {order}");
    }
}
