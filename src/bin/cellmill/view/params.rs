//! A control for each parameter, made from its type.

use std::ops::RangeInclusive;

use cellmill::scenario::{Event, Session};
use cellmill::{Model, Simulation, Value, ValueType, Variable};
use eframe::egui::{ComboBox, Slider, SliderClamping, Ui};

use super::theme;

/// The greatest `fixed`, to four places.
const MAX_FIXED: f64 = 32_767.999_9;

pub struct Params {
    values: Vec<(Variable, Value)>,
    /// The last value that each was given by hand or at the start, for a restart.
    chosen: Vec<Value>,
    /// Whether the simulation has yet to be told of them.
    are_unsent: bool,
    /// Whether one has been changed by hand since the start was made.
    pub differ_from_start: bool,
}

impl Params {
    pub fn new(sim: &Simulation) -> Self {
        let values = sim.model().params().into_iter().map(|param| {
            let value = sim.param(&param.name).unwrap_or(param.default.clone());
            (param, value)
        });
        let values = Vec::from_iter(values);
        Self {
            chosen: values.iter().map(|it| it.1.clone()).collect(),
            values,
            are_unsent: false,
            differ_from_start: false,
        }
    }

    /// The chosen values that still suit this model; but for the defaults, unless it is `is_preset`.
    pub fn settings(&self, model: &Model, is_preset: bool) -> Vec<(String, Value)> {
        let params = model.params();
        let is_kept = |old: &Variable| {
            params
                .iter()
                .any(|it| (&it.name, &it.ty, &it.range) == (&old.name, &old.ty, &old.range))
        };
        (self.values.iter().map(|it| &it.0).zip(&self.chosen))
            .filter(|&(param, value)| (is_preset || *value != param.default) && is_kept(param))
            .map(|(param, value)| (param.name.clone(), value.clone()))
            .collect()
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn panel(&mut self, ui: &mut Ui) {
        let mut has_changed = false;
        for ((param, value), chosen) in self.values.iter_mut().zip(&mut self.chosen) {
            let before = value.clone();
            let doc = format!("{}\n\n{param}", param.doc.replace('\n', " "));
            theme::row(ui, &param.name, doc.trim(), |ui| {
                ui.push_id(&param.name, |ui| {
                    value_editor(ui, param, value, Reach::Near)
                });
            });
            if *value != before {
                (*chosen, has_changed) = (value.clone(), true);
            }
        }
        let is_set = |(param, value): &(Variable, Value)| *value != param.default;
        if self.values.iter().any(is_set) && ui.button("Back to the defaults").clicked() {
            (self.values.iter_mut()).for_each(|(param, value)| value.clone_from(&param.default));
            self.chosen = self.values.iter().map(|it| it.1.clone()).collect();
            has_changed = true;
        }
        self.are_unsent |= has_changed;
        self.differ_from_start |= has_changed;
    }

    /// Makes a decision of each change, and says whether there was one. A refused value is put back.
    pub fn apply(&mut self, session: &mut Session) -> cellmill::Result<bool> {
        if !std::mem::take(&mut self.are_unsent) {
            return Ok(false);
        }
        let mut offer =
            |(param, value): &(Variable, Value)| match session.simulation().param(&param.name)?
                == *value
            {
                true => Ok(()),
                false => session.decide(Event::set(&param.name, value.clone())),
            };
        // A value may be allowed only once a later one is set, so all are offered twice.
        self.values.iter().for_each(|it| _ = offer(it));
        let outcomes = Vec::from_iter(self.values.iter().map(offer));
        self.follow(session.simulation());
        for (index, _) in outcomes.iter().enumerate().filter(|it| it.1.is_err()) {
            self.chosen[index].clone_from(&self.values[index].1);
        }
        outcomes
            .into_iter()
            .collect::<Result<(), _>>()
            .map(|()| true)
    }

    /// Shows the simulation's own values, which a rewind or a plan may have changed.
    pub fn follow(&mut self, sim: &Simulation) {
        for (param, value) in self.values.iter_mut().filter(|_| !self.are_unsent) {
            sim.param(&param.name)
                .into_iter()
                .for_each(|own| *value = own);
        }
    }
}

/// How far a slider runs, where a number's type does not say.
#[derive(Clone, Copy)]
pub enum Reach {
    /// Some way past the default, which shows the scale of a parameter.
    Near,
    /// Over several orders of magnitude, since a field's default shows nothing.
    Far,
}

/// Edits a value of a parameter or a field. It gives only values that the type holds.
pub fn value_editor(ui: &mut Ui, variable: &Variable, value: &mut Value, reach: Reach) {
    match (&variable.ty, &variable.default, value) {
        (_, _, Value::Bool(bool)) => {
            let text = bool.to_string();
            ui.checkbox(bool, text);
        }
        (ValueType::Enum { variants, .. }, _, Value::Variant(chosen)) => {
            let list = ComboBox::from_id_salt("variant").selected_text(chosen.as_str());
            list.truncate().show_ui(ui, |ui| {
                for variant in variants {
                    ui.selectable_value(chosen, variant.clone(), variant);
                }
            });
        }
        (&ValueType::Int { low, high, .. }, &Value::Int(usual), Value::Int(int)) => {
            let limits = f64::from(low)..=f64::from(high);
            let range = match (low, high) {
                (i32::MIN, i32::MAX) => reach.range(usual as f64, 10.0),
                _ => limits.clone(),
            };
            let is_long = range.end() - range.start() > 500.0;
            let slider = slider(range, limits, *int as f64, |new| *int = new.round() as i64);
            ui.add(slider.integer().logarithmic(is_long));
        }
        (ty, &Value::Real(usual), Value::Real(real)) => {
            let (least, most) = match ty {
                ValueType::Fixed => (1e-4, MAX_FIXED),
                _ => (1e-30, f32::MAX.into()),
            };
            // Where a logarithmic scale begins. A small chance matters by its order of magnitude.
            let smallest = match (reach, usual.abs()) {
                (Reach::Far, _) => Some(0.01),
                (_, 0.0 | 0.02..) => None,
                (_, small) => Some((small / 100.0).max(least)),
            };
            let (range, limits) = match &variable.range {
                Some(range) => (range.clone(), range.clone()),
                None => (reach.range(usual, 1.0), -most..=most),
            };
            let is_lopsided = usual > 0.0 && *range.end() > 50.0 * usual;
            let smallest = smallest.or(is_lopsided.then(|| (usual / 100.0).max(least)));
            let mut slider = slider(range, limits, *real, |new| *real = new);
            if let Some(smallest) = smallest {
                slider = slider.logarithmic(true).smallest_positive(smallest);
            }
            ui.add(slider.custom_formatter(|number, _| theme::number(number, 4)));
        }
        (_, _, value) => drop(ui.label(value.to_string())),
    }
}

/// A slider over `range`, in whose box any number within `limits` may be typed.
fn slider<'a>(
    range: RangeInclusive<f64>,
    limits: RangeInclusive<f64>,
    mut number: f64,
    mut set: impl FnMut(f64) + 'a,
) -> Slider<'a> {
    let slider = Slider::from_get_set(range, move |new| {
        if let Some(new) = new.filter(|new| !new.is_nan()) {
            number = new.clamp(*limits.start(), *limits.end());
            set(number);
        }
        number
    });
    slider
        .clamping(SliderClamping::Never)
        .update_while_editing(false)
}

impl Reach {
    /// A range around a default, which ends no nearer to zero than `least`.
    fn range(self, usual: f64, least: f64) -> RangeInclusive<f64> {
        let end = match (self, usual.abs()) {
            (Self::Far, size) => (4.0 * size).max(10_000.0),
            (Self::Near, ..1.0) => least,
            (Self::Near, size) => (4.0 * size).max(least),
        };
        (if usual < 0.0 { -end } else { 0.0 })..=end
    }
}
