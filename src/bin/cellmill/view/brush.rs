//! Painting: what the brush holds, and the edits that its strokes come to.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use cellmill::scenario::Session;
use cellmill::{Edit, Grid, Model, Value, ValueType, Variable};
use eframe::egui::{ComboBox, Slider, Ui};

use super::params::{Reach, value_editor};
use super::sheet::{Cell, Sheet};
use super::theme;

const MAX_RADIUS: u32 = 100;

/// A stroke is cut into pieces of about this many cells, since an edit reads the box around it.
const PIECE: i64 = 128;

/// The most of a frame that goes to painting. The rest of a stroke waits for the next.
const BUDGET: Duration = Duration::from_millis(25);

pub struct Brush {
    /// Whether the left button paints. Otherwise it moves the view.
    pub is_held: bool,
    pub field: Variable,
    value: Value,
    /// The cells that it reaches on each side of the one under the pointer.
    pub radius: u32,
    waiting: VecDeque<(Stroke, String, Value)>,
}

/// The cells near a straight line.
struct Stroke {
    sheet: Sheet,
    ends: [Cell; 2],
    radius: u32,
}

impl Brush {
    pub fn new(model: &Model) -> Self {
        let field = model.fields().swap_remove(0);
        Self {
            is_held: false,
            value: ink(&field),
            field,
            radius: 1,
            waiting: VecDeque::new(),
        }
    }

    /// Keeps its field and value if a new model still has them.
    pub fn suit(&mut self, model: &Model) {
        let mut fields = model.fields();
        let is_same = |it: &Variable| it.name == self.field.name && it.ty == self.field.ty;
        let kept = fields.iter().position(is_same);
        self.field = fields.swap_remove(kept.unwrap_or(0));
        if kept.is_none() {
            self.value = ink(&self.field);
        }
        self.waiting.clear();
    }

    pub fn resize(&mut self, by: i32) {
        let step = (self.radius / 4).max(1) as i32;
        self.radius = (self.radius.saturating_add_signed(by * step)).min(MAX_RADIUS);
    }

    /// Takes up a field and a value.
    pub fn dip(&mut self, field: Variable, value: Value) {
        (self.field, self.value, self.is_held) = (field, value, true);
    }

    pub fn panel(&mut self, ui: &mut Ui, model: &Model) {
        let before = (self.field.name.clone(), self.value.clone(), self.radius);
        theme::row(ui, "field", &self.field.doc.clone(), |ui| {
            let list = ComboBox::from_id_salt("brush").selected_text(&self.field.name);
            list.truncate().show_ui(ui, |ui| {
                for field in model.fields() {
                    let is_held = field.name == self.field.name;
                    if ui.selectable_label(is_held, &field.name).clicked() && !is_held {
                        (self.value, self.field) = (ink(&field), field);
                    }
                }
            });
        });
        let erasing = format!("With Shift, the brush paints {}.", self.field.default);
        theme::row(ui, "value", &erasing, |ui| {
            ui.push_id("ink", |ui| {
                value_editor(ui, &self.field, &mut self.value, Reach::Far)
            });
        });
        theme::row(ui, "radius", "At 0 it paints single cells.", |ui| {
            let slider = Slider::new(&mut self.radius, 0..=MAX_RADIUS);
            ui.add(slider.logarithmic(true).smallest_positive(0.4));
        });
        self.is_held |= before != (self.field.name.clone(), self.value.clone(), self.radius);
    }

    /// Paints from one cell to another. To erase is to paint the field's default.
    pub fn stroke(&mut self, sheet: Sheet, [from, to]: [Cell; 2], erases: bool) {
        let value = match erases {
            true => &self.field.default,
            false => &self.value,
        };
        let length = (to[0] - from[0]).abs().max((to[1] - from[1]).abs());
        let pieces = length / PIECE + 1;
        let joint = |at: i64| [0, 1].map(|way| from[way] + (to[way] - from[way]) * at / pieces);
        for piece in 0..pieces {
            let stroke = Stroke {
                sheet,
                ends: [joint(piece), joint(piece + 1)],
                radius: self.radius,
            };
            (self.waiting).push_back((stroke, self.field.name.clone(), value.clone()));
        }
    }

    pub fn is_wet(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Makes the edits that wait, or as many as there is time for.
    pub fn apply(&mut self, session: &mut Session) -> cellmill::Result<()> {
        let started = Instant::now();
        while started.elapsed() < BUDGET
            && let Some((stroke, field, value)) = self.waiting.pop_front()
        {
            let edited = session.decide(stroke.edit().set(field, value));
            edited.inspect_err(|_| self.waiting.clear())?;
        }
        Ok(())
    }
}

/// A value that shows against a field's default.
fn ink(field: &Variable) -> Value {
    match (&field.ty, &field.default) {
        (ValueType::Enum { variants, .. }, Value::Variant(default)) => {
            let other = variants.iter().rfind(|variant| *variant != default);
            other.unwrap_or(default).as_str().into()
        }
        (&ValueType::Int { low, high, .. }, &Value::Int(default)) => match high.into() {
            high if default == high => low.into(),
            high => Value::Int((default + 8).min(high)),
        },
        (_, Value::Bool(default)) => Value::Bool(!default),
        (_, Value::Real(default)) => Value::Real((default + 1.0).min(32767.0)),
        (_, default) => default.clone(),
    }
}

impl Stroke {
    fn covers(&self, cell: Cell) -> bool {
        let [from, to, at] = [self.ends[0], self.ends[1], cell];
        let [line, off] = [to, at].map(|end| {
            let apart = [0, 1].map(|way| (end[way] - from[way]) as f64);
            self.sheet.lattice.to_plane(apart)
        });
        let dot = |a: [f64; 2], b: [f64; 2]| a[0] * b[0] + a[1] * b[1];
        let along = (dot(off, line) / dot(line, line).max(1e-9)).clamp(0.0, 1.0);
        let distance = (off[0] - along * line[0]).hypot(off[1] - along * line[1]);
        distance <= f64::from(self.radius) + 0.5
    }

    fn edit(&self) -> Edit {
        // Rows of hexagons are closer than a cell's width.
        let reach = i64::from(self.radius) * 6 / 5 + 1;
        let ([from, to], axes) = (self.ends, self.sheet.axes());
        let mut origin = [0, 1].map(|way| from[way].min(to[way]) - reach);
        let extent = [0, 1].map(|way| ((from[way] - to[way]).abs() + 2 * reach + 1) as usize);
        if self.sheet.size.sides().len() == 1 {
            origin[1] = 0;
        }
        let mask = Grid::from_fn(self.sheet.box_size(extent), |at| {
            self.covers([0, 1].map(|way| origin[way] + at[axes[way]] as i64))
        });
        Edit::mask(self.sheet.locate(origin), mask).clipped()
    }
}

#[cfg(test)]
mod tests {
    use cellmill::{EngineKind, Simulation};

    use super::*;

    fn painted(
        grid: &str,
        slice: Option<(usize, usize)>,
        radius: u32,
        ends: [Cell; 2],
    ) -> Grid<u8> {
        let model = Model::from_source(&format!("grid {grid}\nfield on: bool")).unwrap();
        let builder = Simulation::builder(&model).engine(EngineKind::Reference);
        let (sim, mut brush) = (builder.build().unwrap(), Brush::new(&model));
        let sheet = Sheet::new(sim.size(), model.is_hexagonal());
        let mut session = Session::builder(sim).start().unwrap();
        brush.radius = radius;
        brush.stroke(Sheet { slice, ..sheet }, ends, false);
        while brush.is_wet() {
            brush.apply(&mut session).unwrap();
        }
        session.simulation_mut().read("on").unwrap()
    }

    fn count(grid: &Grid<u8>) -> usize {
        grid.values().iter().filter(|&&it| it == 1).count()
    }

    #[test]
    fn a_thin_stroke_has_no_gaps_even_between_its_pieces() {
        let grid = painted("400x150", None, 0, [[-20, 3], [420, 140]]);
        let mut last = None;
        for x in 0..400 {
            let rows: Vec<_> = (0..150).filter(|&y| grid[[x, y]] == 1).collect();
            assert!((1..=2).contains(&rows.len()), "{x}: {rows:?}");
            assert!(last.is_none_or(|last: usize| rows[0].abs_diff(last) <= 1));
            last = rows.last().copied();
        }
    }

    #[test]
    fn a_dab_suits_the_lattice() {
        let dab = |grid, cell| count(&painted(grid, None, 1, [cell; 2]));
        assert_eq!(dab("9x9", [4, 4]), 9);
        assert_eq!(dab("9x9", [0, 0]), 4);
        assert_eq!(dab("9x9 hex wrap", [4, 4]), 7);
        assert_eq!(dab("9", [4, 0]), 3);
    }

    #[test]
    fn a_stroke_stays_in_its_slice() {
        let grid = painted("6x7x8", Some((0, 2)), 0, [[1, 5], [4, 5]]);
        assert_eq!(count(&grid), 4);
        assert!((1..=4).all(|z| grid[[2, 5, z]] == 1));
    }
}
