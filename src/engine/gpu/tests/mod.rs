//! Holds to the reference what the random models of `check` are too small or too busy to reach.

mod sleep;

use std::sync::Arc;

use fastrand::Rng;

use super::{Device, Gpu, Shape};
use crate::engine::planned::Planned;
use crate::engine::reference::Reference;
use crate::engine::{Engine, Slot};
use crate::grid::{Patch, Rect};
use crate::plan::Plan;
use crate::program::{Inputs, Program};
use crate::testing::skip::require;

fn device() -> Option<Arc<Device>> {
    require(!crate::adapters().is_empty(), "a GPU adapter")
        .then(|| Device::open(None, 0, true).unwrap())
}

fn compile(source: &str) -> Arc<Program> {
    Arc::new(crate::lang::compile("test.ca", source).unwrap())
}

fn open(device: &Arc<Device>, program: &Arc<Program>, shape: Shape) -> Planned<Gpu> {
    let plan = Plan::new(program.clone(), program.domain);
    super::open(device.clone(), plan, shape).unwrap()
}

/// A box anywhere in the grid, with sides of at most `most`.
fn random_rect(rng: &mut Rng, program: &Program, most: usize) -> Rect {
    let grid = program.domain.size.extent();
    let extent = grid.map(|side| rng.usize(1..=side.min(most)));
    // The edges are where mistakes hide.
    let origin = [0, 1, 2].map(|axis| {
        let room = (grid[axis] - extent[axis]) as i64;
        rng.i64(-room / 4..=room + room / 4).clamp(0, room)
    });
    Rect { origin, extent }
}

/// Random values of a field, from its four least.
fn random_patch(rng: &mut Rng, program: &Program, field: usize, most: usize) -> Patch {
    let (field, rect) = (&program.fields[field], random_rect(rng, program, most));
    let (low, high) = field.ty.bounds();
    let mut patch = Patch::new(rect, field.bits());
    for (x, row) in (0..rect.rows()).flat_map(|row| (0..rect.extent[0]).map(move |x| (x, row))) {
        let value = rng.i32(low.max(0)..=high.min(3));
        patch.set(x, row, field.encode(value as u32));
    }
    patch
}

#[test]
fn edits_land_where_the_reference_puts_them_and_change_the_same_zones() {
    let Some(device) = device() else { return };
    let mut rng = Rng::with_seed(1);
    // The last has too many layers for each to have one of the texture's.
    for size in ["5000", "1009x70", "130x20x19", "33x3x300"] {
        for wide in ["", "field c: int"] {
            let program = compile(&format!(
                "grid {size} wrap\nfield a: bool\nfield b: int(0..=5) = 2\n{wide}\n\
                 step {{ next a = !a }}"
            ));
            let mut gpu = open(&device, &program, Shape::PORTABLE);
            let mut twin = Reference::new(program.clone(), program.domain).unwrap();
            for edits in 0..4 {
                let field = rng.usize(..program.fields.len());
                let patches: Vec<_> = (0..edits)
                    .map(|_| random_patch(&mut rng, &program, field, 40))
                    .collect();
                let window = random_rect(&mut rng, &program, 5000);
                let [found, expected] = [&mut gpu as &mut dyn Engine, &mut twin].map(|engine| {
                    engine.save(Slot::Seen).unwrap();
                    for patch in &patches {
                        engine.write(field, patch).unwrap();
                    }
                    let (differs, zones) = (engine.differs(Slot::Seen), engine.changes(Slot::Seen));
                    (
                        differs.unwrap(),
                        zones.unwrap(),
                        engine.read(field, window).unwrap(),
                    )
                });
                assert!(found == expected, "{size} {wide}, {edits} edits");
            }
        }
    }
}

#[test]
fn an_image_holds_a_formula_at_each_cell_of_its_rectangle() {
    let Some(device) = device() else { return };
    let mut rng = Rng::with_seed(2);
    // The first takes more than one band.
    for (size, wide) in [
        ("1100x1000", ""),
        ("133x9x300", ""),
        ("133x9x5", "field c: int"),
    ] {
        let program = compile(&format!(
            "grid {size} fixed\nparam p: int = 0\nfield a: bool\nfield b: int(-2..=5) = 1\n{wide}\n\
             step {{ next a = !a }}\n\
             measure m = sum(if a {{ b * p }} else {{ cell.x + 2000 * cell.y - b }})"
        ));
        let mut gpu = open(&device, &program, Shape::PORTABLE);
        for field in [0, 1, 0, 1] {
            let patch = random_patch(&mut rng, &program, field, 1000);
            gpu.write(field, &patch).unwrap();
        }
        let rects = [
            Rect::whole(program.domain.size),
            random_rect(&mut rng, &program, 100),
        ];
        for (p, rect) in [7, -3].into_iter().zip(rects) {
            let inputs = Inputs {
                seed: 0,
                generation: 0,
                params: &[p as u32],
            };
            let [a, b] = [0, 1].map(|field| gpu.read(field, rect).unwrap().unpack());
            let expected = a.iter().zip(b).enumerate().map(|(index, (&a, b))| {
                let ([x, y, _], b) = (rect.position(index), i64::from(b) - 2);
                (if a == 1 { b * p } else { x + 2000 * y - b }) as u32
            });
            let found = gpu.image(inputs, 0, &program.measures[0].formula, rect);
            assert!(found.unwrap().unwrap().into_iter().eq(expected), "{size}");
        }
    }
}
