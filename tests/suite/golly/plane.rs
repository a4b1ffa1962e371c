//! Worlds with no edge, and what explorers ask of a pattern.

use cellmill::{Boundary, Builder, Edit, EngineKind, Grid, Model, Simulation, Stop, View};

use crate::support::{Folder, assert_has, engines, message};

const GLIDER: &str = "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!";

fn glider() -> Grid<bool> {
    Grid::from_fn([3, 3], |[x, y, _]| y == 2 || x == y + 1)
}

fn pattern(text: &str) -> Builder {
    let folder = Folder::new();
    Simulation::builder(&Model::open(folder.write("a.rle", text)).unwrap())
}

fn growing(source: &str) -> Builder {
    Simulation::builder(&Model::from_source(source).unwrap()).boundary(Boundary::Grow)
}

fn figures<const N: usize>(sim: &mut Simulation, names: [&str; N]) -> [i64; N] {
    names.map(|name| sim.measure(name).unwrap().as_i64().unwrap())
}

#[test]
fn the_acorn_has_633_cells_at_generation_5206_with_no_size_given() {
    let folder = Folder::new();
    folder.write("acorn.rle", "x = 7, y = 3, rule = B3/S23\nbo$3bo$2o2b3o!");
    let ran = folder.succeed("run acorn.rle --steps 5206");
    assert_has(&ran.stdout, "population = 633\n");
    assert_has(&ran.stderr, "engine: events");
}

#[test]
fn a_glider_is_read_measured_and_edited_at_negative_coordinates() {
    let mut sim = pattern(&format!("#CXRLE Pos=-500,-7\n{GLIDER}"))
        .build()
        .unwrap();
    sim.step(400).unwrap();
    assert_eq!(sim.boundary(), Boundary::Grow);
    assert_eq!(sim.region().origin(), [-400, 93]);
    assert_eq!(sim.read::<bool>("alive").unwrap(), glider());
    assert_eq!(
        sim.read_region("alive", [-400, 93], [3, 3]).ok(),
        Some(glider())
    );
    let part = sim.measure_region("population", [-1000, 95], [601, 5]);
    assert_eq!(part.unwrap().as_i64(), Some(1));

    assert_eq!(sim.changed_regions().unwrap(), [sim.region()]);
    let block = Edit::rect([-9000, -8000], [2, 2]).set("alive", true);
    let edited = sim.edit(&block).unwrap().region().unwrap();
    assert_eq!(edited.origin(), [-9000, -8000]);
    let changed = sim.changed_regions().unwrap();
    assert!(
        changed
            .iter()
            .all(|it| (-9032..=-8999).contains(&it.origin()[0]))
    );
    let all = figures(&mut sim, ["population", "left", "top", "width", "height"]);
    assert_eq!(all, [9, -9000, -8000, 8603, 8096]);
}

#[test]
fn gliders_a_trillion_cells_apart_run_and_are_written() {
    let (folder, far) = (Folder::new(), 1_000_000_000_000_i64);
    folder.write(
        "a.rle",
        format!("bo$2bo$3o{far}${far}bbo${far}b2bo${far}b3o!"),
    );
    folder.succeed("run a.rle --steps 400 --out b.mc");
    let ran = folder.succeed("run b.mc --steps 400");
    let side = far + 3;
    assert_has(
        &ran.stdout,
        &format!("population = 10\nleft = 200\ntop = 200\nwidth = {side}\n"),
    );
    assert_has(&folder.cellmill("run b.mc --out a.png").stderr, "--region");
    folder.succeed("run b.mc --steps 0 --region 99,99,5x4 --out a.csv");
    assert_eq!(
        folder.text("a.csv"),
        "0,0,0,0,0\n0,0,1,0,0\n0,0,0,1,0\n0,1,1,1,0\n"
    );
}

#[test]
fn other_engines_ask_for_a_size_and_with_one_run_a_torus() {
    for engine in engines().into_iter().filter(|&it| it != EngineKind::Events) {
        let builder = pattern(GLIDER).engine(engine).tuning(false);
        assert_has(&message(builder.build()), "give it a size");
        assert_eq!(
            builder.size([8, 8]).build().unwrap().boundary(),
            Boundary::Wrap
        );
    }
    let mut sim = pattern(GLIDER).build().unwrap();
    assert_has(&message(sim.move_to(EngineKind::Cpu)), "stays whole");
}

/// Long calls step in blocks, short ones in tiles, and each must leave the other a true account of
/// what may change.
#[test]
fn calls_of_any_length_among_edits_give_the_cells_of_the_cpu() {
    let turning = "field a: bool\nblock {\nnext at(0, 0).a = at(1, 0).a\nnext at(1, 0).a = at(1, 1).a\n\
        next at(1, 1).a = at(0, 1).a && !a\nnext at(0, 1).a = a\n}";
    let rules = ["B3/S23", "B2-a/S12", "345/2/4", "R2,C0,M1,S6..10,B7..8,NM"];
    let (mut rng, side, corner) = (fastrand::Rng::with_seed(4), 1024, [478, 488]);
    for model in (rules.map(Model::from_rule).into_iter()).chain([Model::from_source(turning)]) {
        let model = model.unwrap();
        let (field, soup) = (
            model.fields().remove(0).name,
            Grid::from_fn([68, 48], |_| rng.bool()),
        );
        let builder = Simulation::builder(&model).start(&field, soup);
        let bounded = builder.clone().size([side; 2]).boundary(Boundary::Fixed);
        let mut sims = [
            (builder.boundary(Boundary::Grow).threads(2), [0; 2]),
            (bounded.clone().engine(EngineKind::Events), corner),
            (bounded.engine(EngineKind::Cpu), corner),
        ]
        .map(|(builder, corner)| (builder.build().unwrap(), corner));
        for (turn, call) in [40, 1, 32, 8, 9, 33, 16, 3, 52, 12, 20]
            .into_iter()
            .enumerate()
        {
            let at = [rng.i64(0..60), rng.i64(0..40)];
            let [endless, sparse, dense] = sims.each_mut().map(|(sim, [x, y])| {
                sim.step(call).unwrap();
                if turn % 3 == 2 {
                    sim.write(&field, [*x + at[0], *y + at[1]], &glider())
                        .unwrap();
                }
                let origin = [*x - corner[0], *y - corner[1]];
                sim.read_region::<u8>(&field, origin, [side; 2]).unwrap()
            });
            assert!(
                endless == dense && sparse == dense,
                "{model:?}, turn {turn}"
            );
        }
    }
}

#[test]
fn a_glider_on_a_sparse_torus_crosses_its_edges_and_comes_home() {
    let builder = pattern(GLIDER).size([600, 600]).engine(EngineKind::Events);
    let mut sim = builder.build().unwrap();
    let home = sim.bounds().unwrap();
    sim.step(2400).unwrap();
    assert_eq!(
        (sim.bounds().unwrap(), figures(&mut sim, ["population"])),
        (home, [5])
    );
}

#[test]
fn a_glider_on_a_klein_bottle_too_large_to_store_is_stepped_and_measured() {
    let text = GLIDER.replace("S23", "S23:K1000000*,1000000");
    let mut sim = pattern(&text).build().unwrap();
    sim.step(1).unwrap();
    assert_eq!(
        figures(&mut sim, ["population", "width", "height"]),
        [5, 3, 3]
    );
}

#[test]
fn a_sandpile_that_grows_keeps_every_grain() {
    let model = Model::builtin("sandpile").unwrap();
    let pile = Simulation::builder(&model).set("heap", 1000);
    let mut endless = pile
        .clone()
        .size([5, 5])
        .boundary(Boundary::Grow)
        .build()
        .unwrap();
    let mut roomy = pile.size([65, 65]).build().unwrap();
    for sim in [&mut endless, &mut roomy] {
        assert_eq!(sim.step_until_stable(u64::MAX).unwrap(), Stop::Stable);
    }
    assert_eq!(endless.generation(), roomy.generation());
    let (grains, bounds) = (
        endless.read::<i32>("grains").unwrap(),
        roomy.bounds().unwrap().unwrap(),
    );
    assert_eq!(grains.values().iter().sum::<i32>(), 1000);
    assert_eq!(
        roomy
            .read_region("grains", bounds.origin(), bounds.size())
            .ok(),
        Some(grains)
    );
}

#[test]
fn positions_count_from_the_start_and_a_mean_is_over_the_live_box() {
    let source = "grid 9x9 wrap\nfield on: bool\n\
        init { next on = cell.x == grid.width / 2 && cell.y == 4 }\n\
        step { next on = on || cell.x > -6 && any(c in von_neumann: c.on) }\n\
        measure least = min(if on { cell.x } else { 99 })\n\
        measure off = count(!on)\nmeasure share = mean(if on { 1 } else { 0 })";
    let mut sim = growing(source).build().unwrap();
    sim.step(1).unwrap();
    assert_eq!(figures(&mut sim, ["off", "least"]), [4, 3]);
    assert_eq!(sim.measure("share").unwrap().as_f64(), 5.0 / 9.0);
    sim.step(19).unwrap();
    assert_eq!(
        figures(&mut sim, ["least", "left", "width", "top"]),
        [-5, -5, 30, -16]
    );
}

#[test]
fn a_background_that_is_not_quiet_is_refused_with_the_reason() {
    for (rule, reason) in [
        ("step { next a = !a }", "changes `a`"),
        ("step { next a = a || chance(0.01) }", "chance"),
        (
            "measure off = count(!a)\nstep { next a = a && off > 3 }",
            "`off`",
        ),
    ] {
        let refusal = message(growing(&format!("field a: bool\n{rule}")).build());
        assert_has(&refusal, "quiet background");
        assert_has(&refusal, reason);
    }
}

#[test]
fn lines_and_solids_grow_too() {
    let folder = Folder::new();
    let rule = "field on: bool\ninit { next on = cell.x == 0 }\n\
                step { next on = on || any(c in von_neumann: c.on) }";
    folder.write("line.ca", format!("grid 1 wrap\n{rule}"));
    folder.succeed("run line.ca --boundary grow --steps 7 --out a.png");
    assert_eq!(
        image::image_dimensions(folder.path("a.png")).unwrap(),
        (15, 8)
    );
    let mut solid = growing(&format!("grid 1x1x1 wrap\n{rule}"))
        .build()
        .unwrap();
    solid.step(2).unwrap();
    assert_eq!(
        figures(&mut solid, ["population", "front", "depth"]),
        [25, -2, 5]
    );
}

#[test]
fn frames_share_a_box_that_holds_the_whole_run() {
    let folder = Folder::new();
    folder.write("a.rle", GLIDER);
    let outputs = "--out %d.png --out last.png --measures a.csv";
    folder.succeed(&format!("run a.rle --steps 40 --every 20 {outputs}"));
    let size = |name| image::image_dimensions(folder.path(name)).unwrap();
    assert_eq!(
        ["0.png", "2.png", "last.png"].map(size),
        [(13, 13), (13, 13), (3, 3)]
    );
    let rows = "0,5,0,0,3,3\n20,5,5,5,3,3\n40,5,10,10,3,3\n";
    assert_eq!(
        folder.text("a.csv"),
        format!("generation,population,left,top,width,height\n{rows}")
    );

    let mut sim = pattern(GLIDER).build().unwrap();
    let picture = sim.picture_with(View::default().region([-5, -5], [20, 10]));
    assert_eq!(
        picture.map(|it| (it.width(), it.height())).unwrap(),
        (20, 10)
    );
}

#[test]
fn a_rule_is_swapped_and_a_budget_kept_with_no_edge() {
    let mut sim = pattern(&format!("#CXRLE Pos=9,9\n{GLIDER}"))
        .memory_budget(1 << 18)
        .build()
        .unwrap();
    sim.swap(&Model::from_rule("B1/S012345678").unwrap())
        .unwrap();
    assert_has(&message(sim.step(100_000)), "memory budget");
    let far = sim.generation() as i64;
    assert_eq!(figures(&mut sim, ["top", "height"]), [9 - far, 3 + 2 * far]);
}

#[test]
fn known_patterns_have_their_known_periods_and_displacements() {
    for (cells, generations, displacement, since) in [
        ("2o$2o!", 1, [0, 0], 0),
        ("10o!", 15, [0, 0], 2),
        ("bo$2bo$3o!", 4, [1, 1], 0),
        ("bo2bo$o$o3bo$4o!", 4, [-2, 0], 0),
        // The diehard, which vanishes.
        ("6bo$2o$bo3b3o!", 1, [0, 0], 130),
    ] {
        let mut sim = pattern(cells).build().unwrap();
        let period = (0..100)
            .find_map(|_| sim.step_until_periodic(3).unwrap())
            .unwrap();
        let found = (period.generations, &period.displacement[..], period.since);
        assert_eq!(found, (generations, &displacement[..], since), "{cells}");
    }
}

#[test]
fn a_glider_between_walls_is_no_spaceship_on_any_engine() {
    for engine in engines() {
        let builder = pattern(GLIDER).size([9, 9]).boundary(Boundary::Fixed);
        let mut sim = builder.engine(engine).tuning(false).build().unwrap();
        let period = sim.step_until_periodic(100).unwrap().unwrap();
        assert_eq!((period.generations, period.displacement), (1, vec![0, 0]));
        assert_eq!(figures(&mut sim, ["left", "top", "width"]), [7, 7, 2]);
    }
}

#[test]
fn the_command_reports_a_period_or_that_there_is_none() {
    let folder = Folder::new();
    folder.write("a.rle", GLIDER);
    let ran = folder.succeed("run a.rle --until-periodic");
    assert_has(
        &ran.stdout,
        "period 4, displacement (1, 1), from generation 0\n",
    );
    let ran = folder.succeed("run a.rle --until-periodic --json");
    assert_has(
        &ran.stdout,
        r#""origin":[1,1],"period":4,"displacement":[1,1]"#,
    );
    let ran = folder.succeed("run a.rle --until-periodic --steps 3");
    assert_has(&ran.stderr, "no repeat in 3 generations");
    assert_has(
        &folder.cellmill("run forest-fire --until-periodic").stderr,
        "draws",
    );
}
