//! Changes the rule of a running world.
//!
//! All that is slow or may fail is done first, on any thread, and gives a [`Successor`]: an engine
//! with its kernels compiled and no cells. Only then are the cells copied.

use std::thread;

use super::choice::{Chosen, Wishes};
use super::placement::{Choice, assemble, carry};
use super::start::Supplied;
use super::watch::Watch;
use super::{Builder, EngineKind, Setup, Simulation};
use crate::program::{Program, Role, Type};
use crate::{Error, Model, Pending, Result, Value};

/// What a new rule takes over from the old, besides its cells.
struct Legacy {
    model: Model,
    setup: Setup,
    wishes: Wishes,
    parts: Vec<(EngineKind, usize)>,
}

/// A new rule, ready for the cells.
pub(super) struct Successor {
    model: Model,
    setup: Setup,
    chosen: Chosen,
    parts: Vec<(EngineKind, usize)>,
    /// Each field that keeps its values, as its old index and its new.
    kept: Vec<(usize, usize)>,
    /// Which fields `init` must leave alone.
    marks: Vec<bool>,
    supplied: Vec<Supplied>,
}

/// Whether every value of one type is a value of another, with the same meaning.
fn widens(old: &Type, new: &Type) -> bool {
    match (old, new) {
        (
            Type::Int { low, high },
            Type::Int {
                low: least,
                high: most,
            },
        ) => least <= low && high <= most,
        (Type::Enum { variants: few, .. }, Type::Enum { variants, .. }) => {
            variants.starts_with(few)
        }
        _ => old == new,
    }
}

/// The parameters that are not at their defaults, and that a new program has too.
fn kept_params<'a>(old: &'a Setup, new: &'a Program) -> impl Iterator<Item = (&'a str, Value)> {
    let params = old.program.params.iter().zip(&old.params);
    let set = params.filter(|(param, word)| param.role == Role::User && param.default != **word);
    set.filter_map(|(param, &word)| {
        let heir = new.params.iter().find(|it| it.name == param.name)?;
        let value = Value::new(&param.ty, word);
        (widens(&param.ty, &heir.ty) && heir.word(&value).is_ok())
            .then_some((&param.name[..], value))
    })
}

impl Legacy {
    fn successor(self, model: Model) -> Result<Successor> {
        for model in [&self.model, &model] {
            model.ensure_untimed("its rule cannot be swapped in or out of a run")?;
        }
        let (old, domain) = (&self.setup, self.setup.domain);
        let (size, boundary) = old.plane.map_or((domain.size, domain.boundary), |plane| {
            (domain.size.with_extent(plane.start.extent), plane.boundary)
        });
        let mut builder = Builder::new(&model).size(size).boundary(boundary);
        (builder.seed, builder.wishes) = (Some(old.seed), self.wishes.clone());
        for (name, value) in kept_params(old, model.program()) {
            builder = builder.set(name, value);
        }
        let mut prelude = builder.prelude(&mut Vec::new())?;
        if kept_fields(&old.program, model.program()).len() < model.program().fields.len() {
            prelude.run(&self.wishes, &|_| ())?;
        }
        let (mut setup, mut supplied) = prelude.finish()?;
        #[cfg(feature = "formats")]
        setup.inherit_map(old)?;
        if old.plane.is_some() {
            (setup, supplied) = (setup.unbound()?, Vec::new());
            if setup.domain != domain {
                let problem = "in a world with no edge, a rule that draws or reads its position \
                               cannot be swapped for one that does not, nor the other way";
                return Err(Error::Argument(problem.into()));
            }
            setup.plane = old.plane;
        }

        let (kept, fields) = (
            kept_fields(&old.program, &setup.program),
            &setup.program.fields,
        );
        supplied.retain(|start| kept.iter().all(|it| it.1 != start.field));
        let mut marks = vec![false; fields.len()];
        let given = supplied.iter().map(|start| start.field);
        (kept.iter().map(|it| it.1).chain(given)).for_each(|field| marks[field] = true);
        let (mut chosen, parts) = assemble(&setup, &self.wishes, &self.parts)?;
        chosen.engine.prepare(setup.inputs(0), &marks)?;
        Ok(Successor {
            model,
            setup,
            chosen,
            parts,
            kept,
            marks,
            supplied,
        })
    }
}

fn kept_fields(old: &Program, new: &Program) -> Vec<(usize, usize)> {
    let pairs = new.fields.iter().enumerate().filter_map(|(to, field)| {
        let from = old.fields.iter().position(|it| it.name == field.name)?;
        widens(&old.fields[from].ty, &field.ty).then_some((from, to))
    });
    pairs.collect()
}

impl Simulation {
    /// Changes the rule. The grid, the generation and the seed stay.
    ///
    /// A field keeps its values if it keeps its name and its type, or gains only a wider range or
    /// further variants. The others start as the new model starts them, with an `init` that reads
    /// the kept ones. A parameter likewise keeps its value, unless that was its default. In a world
    /// with no edge, a field that is not kept starts at its default.
    ///
    /// If it fails, the old rule goes on with its cells as they were.
    pub fn swap(&mut self, model: &Model) -> Result<()> {
        self.ensure_not_recording("a change of rule")?;
        let successor = self.legacy().successor(model.clone())?;
        self.succeed(successor)?;
        self.successor = None;
        Ok(())
    }

    /// As [`Self::swap`], but gets the model and compiles its kernels on another thread. The old rule
    /// runs until [`Self::poll_swap`] finds the new one ready. A later swap cancels this one.
    ///
    /// ```
    /// # use cellmill::{Model, Simulation};
    /// let mut sim = Simulation::builder(&Model::from_rule("B3/S23")?).build()?;
    /// sim.swap_later(|| Model::from_rule("B36/S23"));
    /// let swapped = loop {
    ///     sim.step(1)?;
    ///     if let Some(swapped) = sim.poll_swap() {
    ///         break swapped;
    ///     }
    /// };
    /// assert!(swapped.is_ok() && sim.model().name() == "B36/S23");
    /// # Ok::<(), cellmill::Error>(())
    /// ```
    pub fn swap_later(&mut self, model: impl FnOnce() -> Result<Model> + Send + 'static) {
        let mut legacy = self.legacy();
        // A trial would compete with the old rule, so only a remembered one is used.
        legacy.wishes.generations = Some(0);
        let (sender, successor) = Pending::channel("the thread that compiles the new rule stopped");
        let compile = move || _ = sender.send(model().and_then(|it| legacy.successor(it)));
        // A thread that cannot start drops the sender, which the poll reports.
        _ = thread::Builder::new()
            .name("cellmill swap".into())
            .spawn(compile);
        self.successor = Some(successor);
    }

    /// Changes to the rule of the last [`Self::swap_later`] if it is ready, or gives the reason that
    /// it never will be. It gives `None` until then, and afterwards.
    ///
    /// The change copies the cells once, through host memory, so poll before `record`, and not
    /// within it.
    pub fn poll_swap(&mut self) -> Option<Result<()>> {
        self.ensure_not_recording("a change of rule").ok()?;
        let successor = self.successor.as_mut()?.try_take()?;
        self.successor = None;
        Some(successor.and_then(|successor| match self.finish() {
            Ok(()) => self.succeed(successor),
            // As when an encoder is yet to be submitted, after which the next poll succeeds.
            Err(error) => {
                self.successor = Some(Pending::ready(successor));
                Err(error)
            }
        }))
    }

    fn legacy(&self) -> Legacy {
        let parts = self.parts().into_iter();
        let mut parts = Vec::from_iter(parts.map(|part| (part.engine, part.rows.start)));
        // A watch starts from a whole world, and this engine always has room.
        if self.is_free && parts.len() > 1 {
            parts = vec![(EngineKind::Events, 0)];
        }
        Legacy {
            model: self.model.clone(),
            setup: self.setup.clone(),
            wishes: self.wishes.clone(),
            parts,
        }
    }

    fn succeed(&mut self, mut new: Successor) -> Result<()> {
        let (program, wanted) = (new.setup.program.clone(), self.legacy().parts);
        // Parameters may have been set while the rule compiled, back to their defaults too.
        for (param, word) in program.params.iter().zip(&mut new.setup.params) {
            if self.setup.param(&param.name).is_ok() {
                *word = param.default;
            }
        }
        for (name, value) in kept_params(&self.setup, &program) {
            new.setup.set(name, &value)?;
        }
        new.setup.ensure_allowed()?;
        new.chosen.reason = self.chosen.reason.clone();
        let choice = Choice::new(&new.setup, self.generation, &new.parts, &new.chosen);
        let (from, to) = (&mut *self.chosen.engine, &mut *new.chosen.engine);
        carry(
            [&self.setup, &new.setup],
            &new.kept,
            from,
            to,
            &choice.parts,
        )?;
        for Supplied { field, bands } in new.supplied {
            for band in bands.drain() {
                let mut band = band?;
                self.setup.blank(from, &mut band, &program.fields[field])?;
                to.write(field, &band)?;
            }
        }
        to.init(new.setup.inputs(0), &new.marks)?;

        self.choices = self.choices();
        self.choices.push(choice);
        (self.model, self.setup, self.chosen) = (new.model, new.setup, new.chosen);
        let watch = || Watch::new(&self.setup, &self.wishes, self.chosen.kind);
        self.watch = self.is_free.then(watch).flatten();
        (self.search, self.unseen) = Default::default();
        self.stir();
        // The caller may have moved the world while the rule compiled.
        match self.is_free || wanted == new.parts {
            true => Ok(()),
            false => self.split(&wanted),
        }
    }
}
