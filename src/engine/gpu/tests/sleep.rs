//! Tiles that sleep change no result, and they do sleep.
//!
//! `CELLMILL_SEEDS=20 cargo test --lib sleep` tries each rule in more ways.

use std::sync::Arc;

use fastrand::Rng;

use super::{compile, device, open, random_patch};
use crate::engine::gpu::{Device, Gpu, Shape, Sleep, Team};
use crate::engine::planned::Planned;
use crate::engine::{Engine, Slot, cpu};
use crate::grid::{Patch, Rect};
use crate::plan::Plan;
use crate::program::{Inputs, Program};

const LIFE: &str = "field a: bool
    step { next a = match count(c in moore: c.a) { 2 => a, 3 => true, _ => false } }";

const FIRE: &str = "param p: int = 0\nfield a: int(0..=3)
    step { if a == 1 { next a = 2 } else if a == 2 { next a = 3 }
        else if a == 0 && any(c in von_neumann: c.a == 1) && chance(0.2 + 0.1 * p) { next a = 1 } }";

/// Rules that leave an empty grid quiet, each with a size and whether its cells are sliced.
const RULES: [(&str, bool, &str); 13] = [
    ("1100x90", true, LIFE),
    ("1200x70", true, FIRE),
    // Things that fly as fast as anything can, which way depending on a parameter.
    ("150x61", false, "param p: int = 0\nfield a: int
        step { next a = if p == 0 { at(-2, 1).a } else { at(2, -1).a } }"),
    ("20000", true, "field a: bool\nfield b: bool\nstep { next a = at(-16).a; next b = at(9).b }"),
    ("30x25x27", false, "field a: int\nfield b: int
        step { next a = at(1, 0, -1).a; next b = at(0, -1, 1).b }"),
    // Too many layers for each to have one of the texture's.
    ("5x4x1100", false, "field a: int\nfield b: int\nstep { next a = at(0, 0, 1).a; next b = a }"),
    ("260x20x30", true, "field a: bool\nblock { next at(0, 0, 0).a = at(1, 1, 1).a; next at(1, 1, 1).a = at(0, 0, 0).a }"),
    // A grain may rest in one phase, and fall in the next.
    ("640x120", true, "field a: bool
        block { if at(0, 0).a && !at(0, 1).a { next at(0, 0).a = false; next at(0, 1).a = true }
            if at(1, 0).a && !at(1, 1).a { next at(1, 0).a = false; next at(1, 1).a = true } }"),
    // Nothing happens for a long time, and then it does.
    ("1024x64", true, "field a: int(0..=3)
        step { if a == 1 && chance(0.02) { next a = 2 }
            if at(1, 0).a == 3 && generation % 23 == 0 { next a = 3 } }"),
    // A parameter sets off cells that were at rest.
    ("140x80", false, "param p: int = 0\nfield a: int
        step { if p == 1 && a > 0 && a < 50 { next a = a + 1 } }"),
    // So does a measure, from far away.
    ("120x80", false, "field a: int\nmeasure twos = count(a == 2)
        step { if a == 1 && twos % 3 == 0 { next a = 40 } else if a > 1 && chance(0.1) { next a = a - 1 } }"),
    // Two kernels, the second of which is in doubt only after the first has run.
    ("900x100", true, "field a: bool\nfield b: bool
        step one { next b = at(0, 1).a }
        step two { if b && chance(0.1) { next a = true } }
        step three { next a = a && !(at(0, -1).a && at(0, -2).a); next b = false }"),
    ("130x200", false, "field a: int
        step { next a = if sum(c in moore(4): c.a) == 3 { 1 } else { 0 } }"),
];

fn params(program: &Program) -> Vec<u32> {
    program.params.iter().map(|param| param.default).collect()
}

/// The tiles that a step would evaluate, and how many there are.
fn awake_tiles(engine: &mut Planned<Gpu>) -> [u32; 2] {
    let (watch, _, commands) = engine.backend.watched();
    let copy = |encoder: &mut wgpu::CommandEncoder, outbox: &wgpu::Buffer| {
        encoder.copy_buffer_to_buffer(&watch.tiles.awake, 0, outbox, 0, 8);
    };
    let [listed, count] = commands
        .read(8, copy, |words| [words[0], words[1]])
        .and_then(crate::Pending::wait)
        .unwrap();
    let all = watch.tiles.tiling.tiles();
    [
        if watch.is_listed() && listed != 0 {
            count
        } else {
            all
        },
        all,
    ]
}

/// Does the same random things to a sleepy engine and to the CPU's. Says whether any tile slept.
fn play(device: &Arc<Device>, program: &Arc<Program>, rng: &mut Rng) -> bool {
    let teams = [
        Team::Alone,
        Team::Workgroup,
        device.subgroup_lanes().map_or(Team::Alone, Team::Subgroup),
    ];
    let shape = Shape {
        depth: rng.choice([1, 2, 3]).unwrap(),
        team: rng.choice(teams).unwrap(),
        texels: rng.choice([1, 1, 2]).unwrap(),
        unroll: rng.choice([1, 1, 2]).unwrap(),
        prefetch: rng.bool(),
        // Short strips make a list pay for the smallest of tiles.
        stretch: 2,
        spread: 0,
        ..Shape::PORTABLE
    };
    let tile = [
        shape.texels * rng.u32(1..=2),
        rng.u32(2..=8),
        rng.u32(1..=2),
    ];
    let sleep = Sleep::Always(tile, rng.u32(1..=2));
    println!("{shape:?} {sleep:?}");
    let mut gpu = open(device, program, shape);
    gpu.set_sleep(sleep).unwrap();
    let options = cpu::Options {
        threads: Some(1),
        simd: None,
    };
    let mut cpu = cpu::open(Plan::new(program.clone(), program.domain), options).unwrap();

    let (mut params, mut generation, mut saved, mut slept) = (params(program), 0, None, false);
    for turn in 0..40 {
        let field = rng.usize(..program.fields.len());
        let patch = random_patch(rng, program, field, 4);
        let (deed, generations) = (if turn == 0 { 0 } else { rng.u32(..16) }, rng.u64(1..16));
        match (deed, saved) {
            (2, _) => saved = Some(generation),
            (3, Some(then)) => generation = then,
            (4, _) => params.iter_mut().for_each(|param| *param ^= 1),
            _ => {}
        }
        let inputs = Inputs {
            seed: 5,
            generation,
            params: &params,
        };
        let whole = Rect::whole(program.domain.size);
        let [found, expected] = [&mut gpu as &mut dyn Engine, &mut cpu].map(|engine| {
            match (deed, saved) {
                (0 | 1, _) => engine.write(field, &patch).unwrap(),
                (2, _) => engine.save(Slot::Checkpoint).unwrap(),
                (3, Some(_)) => engine.restore(Slot::Checkpoint).unwrap(),
                (5, _) => (0..program.stages.len().min(2))
                    .for_each(|stage| engine.run_stage(inputs, stage).unwrap()),
                _ => {}
            }
            engine.step(inputs, generations).unwrap();
            let fields = 0..program.fields.len();
            Vec::from_iter(fields.map(|field| engine.read(field, whole).unwrap()))
        });
        assert!(
            found == expected,
            "turn {turn}, deed {deed}, from generation {generation}"
        );
        generation += generations;
        let [awake, all] = awake_tiles(&mut gpu);
        slept |= (1..all).contains(&awake);
    }
    slept
}

#[test]
fn sleeping_changes_no_cell_through_edits_restores_and_new_parameters() {
    if device().is_none() {
        return;
    }
    let device = Device::open(None, 0, false).unwrap();
    let seeds = std::env::var("CELLMILL_SEEDS").map_or(2, |text| text.parse().unwrap());
    for (index, (size, sliced, rule)) in RULES.into_iter().enumerate() {
        let mut slept = false;
        for seed in 0..seeds {
            let boundary = match seed % 2 {
                0 => "wrap",
                _ => ["fixed", "clamp", "reflect"][(index + seed / 2) % 3],
            };
            println!("rule {index}, seed {seed}, {boundary}");
            let program = compile(&format!("grid {size} {boundary}\n{rule}"));
            assert_eq!(
                Plan::new(program.clone(), program.domain).layout.sliced,
                sliced
            );
            slept |= play(
                &device,
                &program,
                &mut Rng::with_seed((100 * seed + index) as u64),
            );
        }
        assert!(slept, "rule {index} never slept");
    }
}

/// A large grid with one field, which sleeps as it would for a user.
struct World {
    engine: Planned<Gpu>,
    params: Vec<u32>,
    generation: u64,
}

impl World {
    fn new(rule: &str, depth: u32) -> Option<Self> {
        let program = compile(&format!("grid 4096x4096 wrap\n{rule}"));
        let shape = Shape {
            depth,
            threads: 16,
            ..Shape::PORTABLE
        };
        let mut engine = open(&device()?, &program, shape);
        engine.set_sleep(Sleep::Always([1, 32, 1], 15)).unwrap();
        Some(Self {
            engine,
            params: params(&program),
            generation: 0,
        })
    }

    fn draw(&mut self, [x, y]: [i64; 2], rows: &[&str]) {
        let rect = Rect {
            origin: [x, y, 0],
            extent: [rows[0].len(), rows.len(), 1],
        };
        let mut patch = Patch::new(rect, self.engine.plan.program.fields[0].bits());
        for (y, row) in rows.iter().enumerate() {
            (row.bytes().enumerate()).for_each(|(x, cell)| patch.set(x, y, (cell == b'#').into()));
        }
        self.engine.write(0, &patch).unwrap();
    }

    /// Steps, and counts the tiles that are then awake, of 4,096.
    fn step(&mut self, generations: u64) -> u32 {
        let inputs = Inputs {
            seed: 1,
            generation: self.generation,
            params: &self.params,
        };
        self.engine.step(inputs, generations).unwrap();
        self.generation += generations;
        awake_tiles(&mut self.engine)[0]
    }
}

#[test]
fn only_the_tiles_near_a_glider_or_an_edit_are_awake() {
    let Some(mut world) = World::new(LIFE, 2) else {
        return;
    };
    // In the middle of a tile, so that it and the eight around it stay awake.
    world.draw([1080, 1030], &[".#.", "..#", "###"]);
    assert_eq!(world.step(41), 9);
    world.draw([3000, 3020], &["##", "##"]);
    assert_eq!(world.step(1), 18);
    assert_eq!(world.step(30), 9, "a block is still");
    world.draw([3000, 2000], &["###"]);
    world.draw([1080, 1030], &[&".".repeat(30)[..]; 30]);
    assert_eq!(
        world.step(61),
        9,
        "a blinker is not, though two generations restore it"
    );
}

#[test]
fn a_fire_that_spreads_by_chance_sleeps_where_nothing_burns() {
    let Some(mut world) = World::new(FIRE, 1) else {
        return;
    };
    world.draw([1080, 1040], &["#"]);
    assert_eq!(world.step(5), 9);
    assert_eq!(world.step(200), 0, "it has gone out");
}

#[test]
fn a_grid_that_was_busy_falls_asleep_when_it_calms() {
    let rule = "field a: int(0..=40)\nstep { next a = min(a + 1, 40) }";
    let Some(mut world) = World::new(rule, 1) else {
        return;
    };
    assert_eq!(world.step(35), 4096);
    assert_eq!(world.step(60), 0);
}

#[test]
fn only_a_large_grid_whose_rule_can_rest_has_tiles() {
    let Some(device) = device() else { return };
    let has_tiles = |size: &str, rule: &str| {
        let program = compile(&format!("grid {size} wrap\n{rule}"));
        open(&device, &program, Shape::PORTABLE)
            .backend
            .watch
            .is_some()
    };
    assert!(has_tiles("16384x16384", LIFE));
    assert!(!has_tiles("256x256", LIFE));
    assert!(!has_tiles(
        "16384x16384",
        "field a: bool\nstep { next a = chance(0.5) }"
    ));
}
