//! Makes an ordinary [`Program`] of a synchronous space, if words can hold its values exactly.
//!
//! One walk of the rules serves twice: [`prove`] keeps only the values that it finds, and this module
//! keeps the code. What a kernel cannot do, such as word a fault, it only notices: the program sets
//! a flag, and the host takes that generation over.

mod arithmetic;
mod coder;
mod fields;
mod logic;
mod measure;
mod neighbors;
mod number;
mod prove;
mod rules;

use std::sync::Arc;

use self::arithmetic::OVERFLOW;
use self::coder::Coder;
use self::prove::{Faults, prove};
use self::rules::Walk;
use super::Refusal;
use super::host::Host;
use super::lens::Lens;
use super::planes::Planes;
use super::values::{MAX_WHOLE, Numbers, Values, are_apart};
use crate::import::cdpp::ast::Space;
use crate::program::{Field, Op, Pass, Program, Stage, Type, Value, Write};

/// Ranges that leave a code for `?` in eight bits, the most that are sliced.
const NARROW_RANGES: [(i32, i32); 2] = [(0, 254), (-128, 126)];

/// The most instructions of a program.
const MAX_CODE: usize = 20_000;

/// A space as a program.
pub(super) struct Lowering {
    pub planes: Planes,
    /// For each field of the program but its flag.
    pub values: Vec<Values>,
    pub program: Arc<Program>,
    /// A probe for the cells that the next generation changes.
    pub changes: Pass,
    /// A probe for the cells whose evaluation needs the host, or once did, if there can be any.
    pub trouble: Option<Pass>,
}

impl Lowering {
    pub fn lens(&self) -> Lens {
        Lens {
            planes: self.planes.clone(),
            values: self.values.clone(),
            biases: self.program.fields.iter().map(Field::bias).collect(),
        }
    }

    /// What has been proved of the values, in words for a user.
    pub fn describe(&self) -> String {
        let lists = self.values.iter().filter_map(Values::members);
        let range = self.values.iter().find_map(|it| match it.numbers {
            Numbers::Whole(low, high) => Some((low, high)),
            Numbers::Listed(_) => None,
        });
        match (range, lists.map(|list| list.len()).max()) {
            (Some((low, high)), _) => {
                format!("integers, from {low} to {high} until one needs more room")
            }
            (_, Some(most @ 2..)) => format!("at most {most} different values a cell"),
            _ => "values that never change".into(),
        }
    }
}

/// What has happened to a world so far.
#[derive(Clone, Copy, Default)]
pub(super) struct History {
    /// Whether the user knows that there are cells where no rule is true.
    pub has_warned: bool,
    /// Whether a value has left its range.
    pub has_escaped: bool,
}

/// The program for a space that has these cells now.
pub(super) fn lower(
    space: &Space,
    cells: &mut Host,
    history: History,
) -> crate::Result<Result<Lowering, Refusal>> {
    Ok(match Planes::new(space) {
        Ok(planes) => lower_from(space, &planes, &cells.census(&planes)?, history),
        Err(refusal) => Err(refusal),
    })
}

/// `start` has the values of each field.
fn lower_from(
    space: &Space,
    planes: &Planes,
    start: &[Vec<f64>],
    history: History,
) -> Result<Lowering, Refusal> {
    let attempt = |values: &mut [Values], range| {
        let mut fields = values.iter_mut().zip(start);
        fields.try_for_each(|(values, start)| values.add(start, range))?;
        let faults = prove(space, planes, values, range)?;
        let holds = |(values, start): (&Values, &Vec<f64>)| {
            start.iter().all(|&it| values.word(it).is_some())
        };
        match values.iter().zip(start).all(holds) {
            true => build(space, planes, values, faults, history),
            false => Err("its integers have outgrown 32 bits, or soon may".into()),
        }
    };
    // The wider the values, the sooner a product of them outgrows a word.
    let wide = (1..=20).step_by(2).map(|shift| MAX_WHOLE >> shift);
    let narrow = NARROW_RANGES.into_iter().filter(|_| !history.has_escaped);
    let mut widest = None;
    for range in narrow.chain(wide.map(|size| (-size, size))) {
        let mut values = vec![Values::default(); start.len()];
        match attempt(&mut values, range) {
            Ok(lowering) => return Ok(lowering),
            Err(refusal) if values.iter().all(|it| it.members().is_some()) => return Err(refusal),
            Err(_) if NARROW_RANGES.contains(&range) => {}
            Err(refusal) if refusal.ends_with(OVERFLOW) => widest = widest.or(Some(refusal)),
            Err(refusal) => return Err(widest.unwrap_or(refusal)),
        }
    }
    Err(widest.unwrap_or_default())
}

fn build(
    space: &Space,
    planes: &Planes,
    values: &[Values],
    faults: Faults,
    history: History,
) -> Result<Lowering, Refusal> {
    let is_blurred = |values: &Values| match &values.numbers {
        Numbers::Listed(all) => !are_apart(all, space.tolerance),
        Numbers::Whole(..) => !are_apart(&[0.0, 0.5], space.tolerance),
    };
    if values.iter().any(is_blurred) {
        return Err("some of its values are within the tolerance of each other".into());
    }
    let mut coder = Coder::new(space.tolerance);
    let old = Vec::from_iter((0..values.len()).map(|field| coder.b.read(field, [0; 3])));
    let (mut new, mut trouble) = (old.clone(), coder.b.constant(0));
    for plane in 0..planes.count {
        let walk = Walk::run(&mut coder, (space, planes, values), plane, None)?;
        if faults.may_halt {
            trouble = walk.coder.b.or(trouble, walk.halt);
        }
        if faults.may_doubt && !history.has_warned {
            trouble = walk.coder.b.or(trouble, walk.doubt);
        }
        for result in walk.results.iter().rev() {
            let [word, escapes] = walk.coder.encode(&values[result.field], result)?;
            let b = &mut walk.coder.b;
            new[result.field] = b.select(result.taken, word, new[result.field]);
            trouble = b.or(trouble, escapes);
        }
    }

    let (mut b, mut fields, mut writes) = (coder.b, Vec::new(), Vec::new());
    let mut changes = b.constant(0);
    for (field, values) in values.iter().enumerate() {
        let (low, high) = values.words();
        let default = values.word(space.start.value).unwrap_or(low) as u32;
        let name = planes.name(space, field);
        fields.push(declared(name, Type::Int { low, high }, default));
        let word = b.clamp(new[field], low, high);
        let stays = b.op(Op::Eq, word, old[field]);
        let differs = b.not(stays);
        changes = b.or(changes, differs);
        writes.push(write(field, word));
    }
    let is_watched = b.known(trouble) != Some(0);
    if is_watched {
        let before = b.read(fields.len(), [0; 3]);
        trouble = b.or(before, trouble);
        writes.push(write(fields.len(), trouble));
        fields.push(declared("trouble".into(), Type::Bool, 0));
    }
    let pass = |name: &str, mut writes: Vec<Write>| Pass {
        name: name.into(),
        block: false,
        overhangs: false,
        code: b.clone().finish_writes(&mut writes),
        writes,
    };
    let step = pass("rules", writes);
    if step.code.insts.len() > MAX_CODE {
        return Err("its rules are too long for a kernel".into());
    }
    Ok(Lowering {
        planes: planes.clone(),
        values: values.to_vec(),
        changes: pass("changes", vec![write(0, changes)]),
        trouble: is_watched.then(|| pass("trouble", vec![write(0, trouble)])),
        program: Arc::new(Program {
            doc: String::new(),
            domain: planes.domain(),
            hex: false,
            tables: Default::default(),
            steps: None,
            fields,
            params: Vec::new(),
            requirements: Vec::new(),
            measures: Vec::new(),
            levels: Arc::default(),
            timing: Default::default(),
            init: None,
            stages: vec![Stage::Pass(step)],
            color: None,
            windows: [None; 3],
        }),
    })
}

fn declared(name: String, ty: Type, default: u32) -> Field {
    Field {
        name,
        doc: String::new(),
        ty,
        default,
    }
}

fn write(field: usize, value: Value) -> Write {
    Write {
        field,
        corner: [0; 3],
        value,
    }
}
