//! Changes from outside, between steps.
//!
//! An edit is worked out in full on copies of the boxes that it touches, and only then are the cells
//! that differ written. So a mistake changes nothing, and an engine wakes no more than it must.

mod report;
mod shape;

use std::ops::{Bound, RangeBounds};

use self::report::Account;
pub use self::report::Edited;
use self::shape::Shape;
use super::{Setup, Simulation};
use crate::grid::{Patch, Rect, ensure_memory};
use crate::program::{Field, Type};
use crate::value::{held, number_of};
use crate::{Error, Grid, Result, Size, Value};

/// A change to some cells, for [`Simulation::edit`]: where, what, and on what conditions.
///
/// ```
/// use cellmill::{Edit, Model, Simulation};
///
/// let model = Model::from_source("enum Stuff { sand, rock, air }\nfield stuff: Stuff")?;
/// let mut sim = Simulation::builder(&model).build()?;
/// sim.edit(&Edit::line([0, 11], [255, 11]).set("stuff", "rock"))?;
///
/// let dig = Edit::rect([10, 10], [4, 3]).only("stuff", "sand").set("stuff", "air");
/// assert_eq!(sim.edit(&dig)?.replaced("stuff", "sand")?, 8);
/// # Ok::<(), cellmill::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Edit {
    shape: Shape,
    clipped: bool,
    clauses: Vec<(String, Clause<Value>)>,
}

/// Something to do to a field, or to ask of it. `V` is a value as it was given, or as it is held.
#[derive(Clone, Debug)]
enum Clause<V> {
    Set(V),
    Add(f64),
    /// Whether the field must equal the value, or must not.
    Is(bool, V),
    Within((Bound<f64>, Bound<f64>)),
}

impl Edit {
    fn new(shape: Shape) -> Self {
        Self {
            shape,
            clipped: false,
            clauses: Vec::new(),
        }
    }

    /// One cell, x first.
    pub fn cell(at: impl AsRef<[i64]>) -> Self {
        let size = Size::from_sides(&vec![1; at.as_ref().len()]);
        Self::rect(at, size.unwrap_or([1].into()))
    }

    /// The box of this size whose top left cell is at `origin`.
    pub fn rect(origin: impl AsRef<[i64]>, size: impl Into<Size>) -> Self {
        Self::new(Shape::Box(origin.as_ref().into(), size.into()))
    }

    /// A line one cell thick, with both its ends. Its cells touch at least at their corners.
    pub fn line(from: impl AsRef<[i64]>, to: impl AsRef<[i64]>) -> Self {
        Self::new(Shape::Line([from.as_ref().into(), to.as_ref().into()]))
    }

    /// The cells no further than `radius` from `center`: a ball, in 3-D.
    pub fn disc(center: impl AsRef<[i64]>, radius: impl Into<f64>) -> Self {
        Self::new(Shape::Disc(center.as_ref().into(), radius.into()))
    }

    /// The cells that are true in `mask`, whose top left cell is at `origin`.
    pub fn mask(origin: impl AsRef<[i64]>, mask: Grid<bool>) -> Self {
        Self::new(Shape::Mask(origin.as_ref().into(), mask))
    }

    /// Leaves out the cells beyond the grid's edges, as a brush does. Otherwise they are an error.
    pub fn clipped(mut self) -> Self {
        self.clipped = true;
        self
    }

    /// Gives a field this value.
    pub fn set(self, field: impl Into<String>, value: impl Into<Value>) -> Self {
        self.with(field, Clause::Set(value.into()))
    }

    /// Adds to a field of numbers, stopping at the ends of its range.
    pub fn add(self, field: impl Into<String>, amount: impl Into<f64>) -> Self {
        self.with(field, Clause::Add(amount.into()))
    }

    /// Leaves alone the cells where a field has another value. A cell must meet every condition,
    /// and is tested as it was before the edit.
    pub fn only(self, field: impl Into<String>, value: impl Into<Value>) -> Self {
        self.with(field, Clause::Is(true, value.into()))
    }

    /// Leaves alone the cells where a field has this value.
    pub fn except(self, field: impl Into<String>, value: impl Into<Value>) -> Self {
        self.with(field, Clause::Is(false, value.into()))
    }

    /// Leaves alone the cells where a field is outside a range, such as `0.5..` or `..=3.0`.
    pub fn only_within(self, field: impl Into<String>, range: impl RangeBounds<f64>) -> Self {
        self.with(
            field,
            Clause::Within((range.start_bound().cloned(), range.end_bound().cloned())),
        )
    }

    fn with(mut self, field: impl Into<String>, clause: Clause<Value>) -> Self {
        self.clauses.push((field.into(), clause));
        self
    }

    /// What it does to a cell, in words for a person.
    pub(crate) fn describe(&self) -> String {
        let deeds = self
            .clauses
            .iter()
            .filter_map(|(field, clause)| match clause {
                Clause::Set(value) => Some(format!("set {field} to {value}")),
                Clause::Add(amount) => Some(format!("added {amount} to {field}")),
                _ => None,
            });
        Vec::from_iter(deeds).join(" and ")
    }

    /// The clauses, each with its field's index, if they all suit the model.
    fn resolve(&self, setup: &Setup) -> Result<Vec<(usize, Clause<f64>)>> {
        if !self
            .clauses
            .iter()
            .any(|(_, it)| matches!(it, Clause::Set(_) | Clause::Add(_)))
        {
            return Err(Error::Argument(
                "the edit does nothing; give it a `set` or an `add`".into(),
            ));
        }
        let resolve = |(name, clause): &(String, Clause<Value>)| {
            let index = setup.field(name)?;
            let ty = &setup.program.fields[index].ty;
            let clause = match *clause {
                Clause::Set(ref value) => Clause::Set(value.number(name, ty)?),
                Clause::Is(wanted, ref value) => Clause::Is(wanted, value.number(name, ty)?),
                Clause::Within(range) => Clause::Within(range),
                Clause::Add(amount) => match ty {
                    Type::Int { .. } if amount.fract() == 0.0 => Clause::Add(amount),
                    Type::Fixed | Type::Float | Type::Double if amount.is_finite() => {
                        Clause::Add(amount)
                    }
                    _ => {
                        let ty = crate::ValueType::new(ty);
                        return Err(Error::Argument(format!(
                            "{amount} cannot be added to `{name}`, whose type is {ty}"
                        )));
                    }
                },
            };
            Ok((index, clause))
        };
        let outside = setup.mask().map(|mask| Ok((mask, Clause::Is(true, 0.0))));
        self.clauses.iter().map(resolve).chain(outside).collect()
    }
}

impl Clause<f64> {
    fn allows(&self, number: f64) -> bool {
        match *self {
            Self::Is(wanted, value) => {
                (number == value || number.to_bits() == value.to_bits()) == wanted
            }
            Self::Within(range) => range.contains(&number),
            Self::Set(_) | Self::Add(_) => true,
        }
    }

    fn apply(&self, ty: &Type, number: f64) -> f64 {
        match *self {
            Self::Set(value) => value,
            Self::Add(amount) => {
                let (low, high) = ty.bounds();
                let [low, high] = match ty {
                    Type::Float => [f32::MIN, f32::MAX].map(f64::from),
                    Type::Double => [f64::MIN, f64::MAX],
                    _ => [low, high].map(|end| number_of(ty, end as u32)),
                };
                held(ty, (number + amount).clamp(low, high)).unwrap_or(number)
            }
            Self::Is(..) | Self::Within(_) => number,
        }
    }
}

/// One field over one box, as it is being edited.
struct Draft<'a> {
    index: usize,
    field: &'a Field,
    clauses: Vec<&'a Clause<f64>>,
    patch: Patch,
    changed: Option<Rect>,
}

fn grow(hull: &mut Option<Rect>, rect: Rect) {
    *hull = Some(hull.map_or(rect, |hull| hull.hull(rect)));
}

impl Simulation {
    /// Fails if an edit does not suit the model or the grid. It changes nothing.
    pub(crate) fn check_edit(&self, edit: &Edit) -> Result<()> {
        edit.resolve(&self.setup)?;
        edit.shape.boxes(&self.setup, edit.clipped).map(drop)
    }

    /// Changes cells between steps, and says what changed. If it is an error, nothing does.
    ///
    /// The boxes that it touches are read back, and only the cells that differ are sent again.
    pub fn edit(&mut self, edit: &Edit) -> Result<Edited> {
        let (clauses, program) = (edit.resolve(&self.setup)?, self.setup.program.clone());
        let mut used: Vec<_> = clauses.iter().map(|(index, _)| *index).collect();
        used.sort_unstable();
        used.dedup();
        let boxes = edit.shape.boxes(&self.setup, edit.clipped)?;
        let zero = self.setup.zero();
        let bits: u32 = used
            .iter()
            .map(|&index| program.fields[index].bits().next_power_of_two())
            .sum();
        let cells = boxes.iter().map(Rect::cells).sum::<u64>();
        ensure_memory(
            (cells / 4).saturating_mul(bits.into()),
            &format!("an edit of {cells} cells"),
        )?;

        let own = &program.fields[..self.model.program().fields.len()];
        let mut fields: Vec<_> = own.iter().map(Account::new).collect();
        let (mut writes, mut hull, mut cells) = (Vec::new(), None, 0);
        for rect in boxes.into_iter().flat_map(|rect| rect.bands(Rect::BAND)) {
            let draft = |&index: &usize| {
                let clauses = clauses
                    .iter()
                    .filter(|it| it.0 == index)
                    .map(|it| &it.1)
                    .collect();
                let (field, patch) = (
                    &program.fields[index],
                    self.chosen.engine.read(index, rect.moved(zero))?,
                );
                Ok(Draft {
                    index,
                    field,
                    clauses,
                    patch,
                    changed: None,
                })
            };
            let mut drafts = used.iter().map(draft).collect::<Result<Vec<_>>>()?;
            for row in 0..rect.rows() {
                let [left, y, z] = rect.position(row * rect.extent[0]);
                for (x, origin) in (0..rect.extent[0]).map(|x| (x, [left + x as i64, y, z])) {
                    let number = |draft: &Draft| draft.field.number_at(&draft.patch, x, row);
                    let allows =
                        |it: &Draft| it.clauses.iter().all(|clause| clause.allows(number(it)));
                    if !edit.shape.contains(origin) || !drafts.iter().all(allows) {
                        continue;
                    }
                    let mut has_changed = false;
                    for draft in &mut drafts {
                        let old = number(draft);
                        let new = draft
                            .clauses
                            .iter()
                            .fold(old, |number, it| it.apply(&draft.field.ty, number));
                        if new.to_bits() != old.to_bits() {
                            draft.field.set_number(&mut draft.patch, x, row, new);
                            fields[draft.index].record(old, new);
                            grow(
                                &mut draft.changed,
                                Rect {
                                    origin,
                                    extent: [1; 3],
                                }
                                .moved(zero),
                            );
                            has_changed = true;
                        }
                    }
                    cells += u64::from(has_changed);
                }
            }
            for Draft {
                index,
                patch,
                changed,
                ..
            } in drafts
            {
                writes.extend(changed.map(|changed| (index, patch.crop(changed))));
                changed.inspect(|&changed| grow(&mut hull, changed));
            }
        }
        if !writes.is_empty() {
            self.ensure_room(writes.iter().map(|(_, patch)| patch))?;
            self.stir();
        }
        (writes.iter()).try_for_each(|(field, patch)| self.chosen.engine.write(*field, patch))?;
        let region = hull.map(|rect| self.setup.region(rect));
        Ok(Edited {
            cells,
            region,
            fields,
        })
    }
}
