//! Declarations: gathers their names, then checks each and adds it to the program.

use rustc_hash::FxHashMap;

use super::list::Known;
use super::value::{Ty, not_constant};
use super::{Checker, Frame, Global, Key, Lazy, Place};
use crate::grid::{Boundary, Domain};
use crate::lang::ast::{self, Expr, ExprKind, Model, Name};
use crate::lang::limits;
use crate::lang::mistake::{Checked, Span};
use crate::program::{Fold, Inst, Levels, Measure, Number, Pass, Program, Stage, Write};

/// The kinds of measure.
pub(super) const KINDS: [&str; 5] = ["count", "sum", "mean", "min", "max"];

/// Numbers some names, which must differ from one another.
pub(super) fn numbered<'a>(
    names: impl IntoIterator<Item = Name<'a>>,
) -> Checked<FxHashMap<&'a str, usize>> {
    let names: Vec<_> = names.into_iter().collect();
    let mut numbers = FxHashMap::default();
    for (index, name) in names.iter().enumerate() {
        if let Some(other) = numbers.insert(name.text, index) {
            let mut both = [names[other].span, name.span];
            both.sort_by_key(|span| span.start);
            let mistake = both[1].mistake(format!("`{}` is declared twice", name.text));
            return Err(mistake.note(both[0], "this is the first"));
        }
    }
    Ok(numbers)
}

/// Checks that there are not too many names of a kind.
fn few<'a>(what: &str, mut names: impl Iterator<Item = Name<'a>>) -> Checked<()> {
    let most = limits::DECLARATIONS;
    names.nth(most).map_or(Ok(()), |name| {
        Err(name
            .span
            .mistake(format!("there may be at most {most} {what}")))
    })
}

/// Checks that names are distinct where they must be, and within the limits.
fn check_names(model: &Model) -> Checked<()> {
    let fields = model.fields.iter().map(|field| field.name);
    let params = model.params.iter().map(|param| param.name);
    let measures = model.measures.iter().map(|measure| measure.name);
    let enums = model.enums.iter().map(|declared| declared.name);
    few("fields", fields)?;
    let fields = model.fields.iter().filter(|field| field.item == 0);
    let fields = fields.map(|field| field.name);
    few("parameters", params.clone())?;
    few("measures", measures.clone())?;
    few("enums", enums.clone())?;
    let passes = model.passes.iter().chain(&model.level_passes);
    few("passes", passes.clone().map(|pass| pass.keyword))?;
    let levels = model.levels.iter().map(|level| level.keyword);
    few("levels", levels.map(|span| Name { text: "", span }))?;
    numbered(
        fields
            .chain(params)
            .chain(model.zones.iter().map(|zone| zone.name))
            .chain(model.consts.iter().map(|constant| constant.name)),
    )?;
    let inputs = model.inputs.iter().map(|port| port.name);
    let outputs = model.outputs.iter().map(|port| port.name);
    few("ports", inputs.clone().chain(outputs.clone()))?;
    numbered(inputs)?;
    numbered(outputs)?;
    numbered(measures)?;
    numbered(enums)?;
    numbered(passes.filter_map(|pass| pass.name))?;
    for function in &model.functions {
        numbered(function.arguments.iter().map(|&(name, _)| name))?;
    }
    for declared in &model.enums {
        few("variants in an enum", declared.variants.iter().copied())?;
        if numbered(declared.variants.iter().copied())?.is_empty() {
            return Err(declared
                .name
                .span
                .mistake("an enum needs at least one variant"));
        }
    }
    if model.kept == 0 {
        let mistake = Span::default().mistake("a model needs at least one field");
        return Err(mistake.help("add one, as in `field alive: bool`"));
    }
    Ok(())
}

impl<'a> Checker<'a> {
    pub(super) fn new(source: &'a str, model: &'a Model<'a>) -> Checked<Self> {
        check_names(model)?;
        // Measures come first, so that a field or a parameter of the same name hides one.
        let mut globals = FxHashMap::default();
        globals.extend(
            (0..)
                .zip(&model.measures)
                .map(|(i, m)| (m.name.text, Global::Measure(i))),
        );
        for (index, field) in (0..).zip(&model.fields).filter(|it| it.1.item == 0) {
            let list = field.ty.length.map(|count| Global::Fields(index, count));
            globals.insert(field.name.text, list.unwrap_or(Global::Field(index)));
        }
        globals.extend(
            (0..)
                .zip(&model.params)
                .map(|(i, p)| (p.name.text, Global::Param(i))),
        );
        globals.extend(
            (0..)
                .zip(&model.consts)
                .map(|(i, c)| (c.name.text, Global::Const(i))),
        );
        globals.extend(
            (0..)
                .zip(&model.zones)
                .map(|(i, z)| (z.name.text, Global::Zone(i))),
        );
        let mut variants = FxHashMap::<_, Vec<_>>::default();
        for (index, declared) in model.enums.iter().enumerate() {
            for (number, variant) in (0..).zip(&declared.variants) {
                variants
                    .entry(variant.text)
                    .or_default()
                    .push((index, number));
            }
        }
        let program = Program {
            doc: model.doc.clone(),
            domain: model.domain.unwrap_or(Domain {
                size: [256, 256].into(),
                boundary: Boundary::Wrap,
            }),
            hex: model.hex,
            steps: model.steps,
            fields: Vec::new(),
            params: Vec::new(),
            requirements: Vec::new(),
            measures: Vec::new(),
            levels: Default::default(),
            init: None,
            windows: [None; 3],
            timing: Default::default(),
            stages: Vec::new(),
            tables: Default::default(),
            color: None,
        };
        Ok(Self {
            source,
            model,
            program,
            globals,
            variants,
            functions: numbered(model.functions.iter().map(|function| function.name))?,
            neighborhoods: numbered(model.neighborhoods.iter().map(|shape| shape.name))?,
            consts: vec![Lazy::Waiting; model.consts.len()],
            shapes: vec![Lazy::Waiting; model.neighborhoods.len()],
            calls: Vec::new(),
            columns: Vec::new(),
            called: vec![false; model.functions.len()],
            fed: Default::default(),
            sites: 0,
            patterns: FxHashMap::default(),
            depth: 0,
            effort: 0,
            frame: Frame::default(),
        })
    }

    pub(super) fn program(mut self) -> Checked<Program> {
        let model = self.model;
        for (index, constant) in model.consts.iter().enumerate() {
            self.named_constant(index, constant.name.span)?;
        }
        for (index, shape) in model.neighborhoods.iter().enumerate() {
            self.named_shape(index, shape.name.span)?;
        }
        self.check_properties()?;
        self.variables()?;
        for zone in &model.zones {
            self.zone(&zone.areas)?;
        }
        // Passes need the measures' types, but a new measure must not change the passes' draws.
        self.sites = limits::DRAWS / 2;
        for measure in &model.measures {
            let measure = self.measure(measure)?;
            self.program.measures.push(measure);
        }
        self.sites = 0;
        if let Some(body) = &model.init {
            self.program.init = Some(self.pass("init", Place::Init, body)?);
        }
        let mut passes = Vec::new();
        if model.timed.is_some() {
            self.timed_rule()?;
        }
        for pass in model.passes.iter().filter(|_| model.timed.is_none()) {
            let name = pass.name.unwrap_or(pass.keyword).text;
            let lowered = match pass.keyword.text {
                "block" => vec![self.block_pass(name, pass)?],
                "move" => self.movement(name, pass)?.into(),
                _ => vec![self.pass(name, Place::Step, &pass.body)?],
            };
            passes.extend(lowered.into_iter().map(Stage::Pass));
        }
        self.program.stages = self
            .fed
            .iter()
            .copied()
            .map(Stage::Measure)
            .chain(passes)
            .collect();
        if let Some(color) = &model.color {
            let lower = |this: &mut Self| this.typed(color, Ty::Color, "`color`");
            let (value, frame) = self.framed(Place::Color, lower)?;
            self.program.color = Some(frame.b.finish_formula(value));
        }
        // Levels come last, so that adding one leaves the draws of the steps as they were.
        let list = self.levels()?;
        self.ports()?;
        for index in 0..model.functions.len() {
            if !self.called[index] {
                self.framed(Place::Unused, |this| this.unused_function(index))?;
            }
        }
        let scratch = self.program.fields.split_off(model.kept);
        let totals = self.program.measures.split_off(model.measures.len());
        self.program.levels = Levels {
            scratch,
            totals,
            list,
        }
        .into();
        Ok(self.program)
    }

    /// The value of a `const`. `used` is where it is asked for.
    pub(super) fn named_constant(&mut self, index: usize, used: Span) -> Checked<Known> {
        let binding = &self.model.consts[index];
        match &self.consts[index] {
            Lazy::Done(known) => return Ok(known.clone()),
            Lazy::Working => {
                return Err(used.mistake(format!("`{}` is defined by itself", binding.name.text)));
            }
            Lazy::Waiting => self.consts[index] = Lazy::Working,
        }
        // A function that uses this constant may also help to define it.
        let calls = std::mem::take(&mut self.calls);
        let (value, frame) = self.framed(Place::Constant, |this| this.bound_value(binding))?;
        self.calls = calls;
        let known = Known::of(&value, &frame.b).ok_or_else(|| not_constant(binding.value.span))?;
        self.consts[index] = Lazy::Done(known.clone());
        Ok(known)
    }

    pub(super) fn pass(&mut self, name: &str, place: Place, body: &'a Expr<'a>) -> Checked<Pass> {
        self.built_pass(name, place, |this| this.statement(body))
    }

    /// The pass whose writes `build` makes.
    pub(super) fn built_pass(
        &mut self,
        name: &str,
        place: Place,
        build: impl FnOnce(&mut Self) -> Checked<()>,
    ) -> Checked<Pass> {
        let ((), frame) = self.framed(place, build)?;
        let Frame {
            b,
            writes,
            overhangs,
            ..
        } = *frame;
        let changes = |write: &Write| {
            let corner = write.corner.map(|side| Some(side as u32));
            !matches!(b.inst(write.value), Inst::Read { field, at }
                if field == write.field && at.map(|side| b.known(side)) == corner)
        };
        let writes = writes.into_iter().filter_map(|(key, value)| match key {
            Key::Field(field, corner) => Some(Write {
                field,
                corner,
                value,
            }),
            Key::Swapped(_) | Key::Effect(..) => None,
        });
        let mut writes: Vec<_> = writes.filter(changes).collect();
        Ok(Pass {
            name: name.into(),
            block: place == Place::Block,
            overhangs,
            code: b.finish_writes(&mut writes),
            writes,
        })
    }

    fn measure(&mut self, measure: &'a ast::Measure<'a>) -> Checked<Measure> {
        let wrong = |span: Span| {
            let message = "a measure is one `count`, `sum`, `mean`, `min` or `max` over the grid";
            span.mistake(message)
                .help("as in `count(alive)` or `mean(heat * 2.0)`")
        };
        let (kind, item) = match &measure.value.kind {
            ExprKind::Call(kind, _) if !KINDS.contains(&kind.text) => {
                return Err(wrong(kind.span).suggest(kind.text, KINDS));
            }
            ExprKind::Call(kind, items) if items.len() == 1 => (kind.text, &items[0]),
            ExprKind::Reduce(_, each) => {
                let mistake = each
                    .shape
                    .span
                    .mistake("a measure takes no neighborhood: it ranges over the whole grid");
                return Err(mistake.help("write it for one cell, as in `count(alive)`"));
            }
            _ => return Err(wrong(measure.value.span)),
        };
        Ok(Measure {
            name: measure.name.text.into(),
            doc: measure.doc.clone(),
            ..self.total(Place::Measure, kind, item)?
        })
    }

    /// A measure that is named after its kind.
    pub(super) fn total(
        &mut self,
        place: Place,
        kind: &str,
        item: &'a Expr<'a>,
    ) -> Checked<Measure> {
        let (item, frame) = self.framed(place, |this| this.item(kind, item))?;
        let (ty, value) = item.readings()[0];
        Ok(Measure {
            name: kind.into(),
            doc: String::new(),
            fold: match kind {
                "min" => Fold::Min,
                "max" => Fold::Max,
                _ => Fold::Sum,
            },
            mean: kind == "mean",
            over: None,
            number: match ty {
                Ty::Float => Number::Float,
                Ty::Fixed => Number::Fixed,
                _ => Number::Int,
            },
            formula: frame.b.finish_formula(value),
        })
    }
}
