//! Puts cells outside the world, or out of `init`'s reach, by rewriting the program around hidden
//! fields. No engine needs to know.

use std::sync::Arc;

use super::Map;
use crate::grid::Bands;
use crate::program::{Builder, Code, Field, Formula, Inst, Number, Pass};
use crate::program::{Program, Reaction, Stage, Type, Value};
use crate::simulation::Setup;
use crate::simulation::start::Supplied;
use crate::{Error, Result};

/// Takes the cells that are set in `outside` out of the world, and tells the map.
pub(super) fn leave_out(
    setup: &mut Setup,
    map: &mut Map,
    outside: Bands,
    supplied: &mut Vec<Supplied>,
    notes: &mut Vec<String>,
) -> Result<()> {
    let (cells, mut count) = (setup.domain.size.cells(), 0);
    for band in outside.iter() {
        let band = band?;
        let words = (0..band.rect.rows()).flat_map(|row| band.row(row));
        count += words.map(|word| u64::from(word.count_ones())).sum::<u64>();
    }
    if count == 0 {
        return Ok(());
    }
    if count == cells {
        let problem = "every cell is nodata in one start or another, so the world is empty";
        return Err(Error::Argument(problem.into()));
    }
    notes.push(format!(
        "nodata puts {count} of the {cells} cells outside the world"
    ));
    let program = Arc::make_mut(&mut setup.program);
    let (field, bands) = (add_mask(program, cells - count), outside);
    supplied.push(Supplied { field, bands });
    (map.mask, map.cells) = (Some(field), cells - count);
    Ok(())
}

/// Makes `init` read and keep a field's `values` at the cells that are set in `burned`.
pub(super) fn overlay(
    setup: &mut Setup,
    field: usize,
    [values, burned]: [Bands; 2],
    supplied: &mut Vec<Supplied>,
) {
    let program = Arc::make_mut(&mut setup.program);
    let own = program.fields[field].clone();
    let name = format!("burned {}", own.name);
    let flag = add_field(program, flag(&format!("is {name}")), burned, supplied);
    let copy = add_field(program, Field { name, ..own }, values, supplied);
    let Some(init) = &mut program.init else {
        return;
    };
    let (mut b, values) = replay(&init.code, |b, inst| match inst {
        Inst::Read { field: read, at } if read == field => {
            let [is_burned, kept, own] =
                [flag, copy, field].map(|field| b.push(Inst::Read { field, at }));
            b.select(is_burned, kept, own)
        }
        _ => b.push(inst),
    });
    for write in &mut init.writes {
        write.value = values[write.value.index()];
        if write.field == field {
            let (is_burned, kept) = (b.read(flag, [0; 3]), b.read(copy, [0; 3]));
            write.value = b.select(is_burned, kept, write.value);
        }
    }
    init.code = b.finish_writes(&mut init.writes);
}

fn flag(name: &str) -> Field {
    Field {
        name: name.into(),
        doc: String::new(),
        ty: Type::Bool,
        default: 0,
    }
}

fn add_field(
    program: &mut Program,
    new: Field,
    bands: Bands,
    supplied: &mut Vec<Supplied>,
) -> usize {
    let field = program.fields.len();
    program.fields.push(new);
    supplied.push(Supplied { field, bands });
    field
}

/// Adds the field that masks all but this many cells, and gives its index. Masked cells start at
/// their defaults and stay so, so reading one needs no test.
pub(super) fn add_mask(program: &mut Program, cells: u64) -> usize {
    let mask = program.fields.len();
    program.fields.push(flag(super::MASK));
    let passes = program.stages.iter_mut().filter_map(|stage| match stage {
        Stage::Pass(pass) => Some(pass),
        _ => None,
    });
    let dimensions = program.domain.size.sides().len();
    for pass in passes.chain(&mut program.init) {
        mask_pass(pass, mask, &program.fields, dimensions);
    }
    for reaction in program.timing.reactions_mut() {
        let (b, values) = masked(&reaction.code, mask);
        *reaction = Reaction::new(b, reaction.effects.clone(), |it| values[it.index()]);
    }
    for measure in &mut program.measures {
        let nothing = measure.fold.identity(measure.number == Number::Float);
        mask_formula(&mut measure.formula, mask, nothing);
        measure.over = Some(cells);
    }
    if let Some(color) = &mut program.color {
        mask_formula(color, mask, 0);
    }
    mask
}

fn mask_pass(pass: &mut Pass, mask: usize, fields: &[Field], dimensions: usize) {
    let (mut b, values) = masked(&pass.code, mask);
    let mut frozen = b.constant(0);
    for corner in 0..if pass.block { 1 << dimensions } else { 1 } {
        let is_masked = b.read(mask, [0, 1, 2].map(|axis| corner >> axis & 1));
        frozen = b.or(frozen, is_masked);
    }
    for write in &mut pass.writes {
        let kept = match pass.block {
            true => b.read(write.field, write.corner),
            false => b.constant(fields[write.field].default),
        };
        if pass.overhangs {
            frozen = b.read(mask, write.corner);
        }
        write.value = b.select(frozen, kept, values[write.value.index()]);
    }
    pass.code = b.finish_writes(&mut pass.writes);
}

fn mask_formula(formula: &mut Formula, mask: usize, nothing: u32) {
    let (mut b, values) = masked(&formula.code, mask);
    let is_masked = b.read(mask, [0; 3]);
    let value = b.select(is_masked, nothing, values[formula.value.index()]);
    *formula = b.finish_formula(value);
}

/// The code with `inside` false under the mask.
fn masked(code: &Code, mask: usize) -> (Builder, Vec<Value>) {
    replay(code, |b, inst| match inst {
        Inst::Inside(at) => {
            let (within, is_masked) = (b.push(inst), b.push(Inst::Read { field: mask, at }));
            let has_data = b.not(is_masked);
            b.and(within, has_data)
        }
        _ => b.push(inst),
    })
}

/// [`Builder::replay`], in a builder of its own.
fn replay(code: &Code, push: impl Fn(&mut Builder, Inst) -> Value) -> (Builder, Vec<Value>) {
    let mut b = Builder::default();
    let values = b.replay(code, push);
    (b, values)
}
