//! All that decides a run's cells besides its start, whichever engine steps them.

use std::sync::Arc;

use super::map::{Map, is_hidden};
use super::plane::Plane;
use crate::error::find_name;
use crate::grid::Domain;
use crate::import::cdpp::Facade;
use crate::model::Golly;
use crate::program::{Inputs, Inst, Program, Requirement, Role};
use crate::{Boundary, Error, Result, Value};

#[derive(Clone, Debug)]
pub(crate) struct Setup {
    pub program: Arc<Program>,
    pub domain: Domain,
    pub seed: u64,
    pub params: Vec<u32>,
    pub map: Option<Arc<Map>>,
    /// A CD++ model, fitted to the domain.
    pub cdpp: Option<Arc<Facade>>,
    pub golly: Option<Arc<Golly>>,
    /// Set if the world has no edge. The domain is then the torus that stands for it.
    pub plane: Option<Plane>,
}

impl Setup {
    /// With every parameter at its default.
    pub fn new(program: Arc<Program>, domain: Domain, seed: u64) -> Self {
        Self {
            params: program
                .params
                .iter()
                .map(|param| param.initial(seed))
                .collect(),
            map: None,
            cdpp: None,
            golly: None,
            plane: None,
            program,
            domain,
            seed,
        }
    }

    /// Gives it another seed, before anything has been drawn.
    #[cfg(feature = "scenarios")]
    pub fn reseed(&mut self, seed: u64) {
        let params = self.program.params.iter().zip(&mut self.params);
        (params.filter(|it| it.0.role == Role::Seed))
            .for_each(|(param, word)| *word = param.initial(seed));
        self.seed = seed;
    }

    pub fn inputs(&self, generation: u64) -> Inputs<'_> {
        Inputs {
            seed: self.seed,
            generation,
            params: &self.params,
        }
    }

    /// The index of a parameter that the caller may set.
    pub fn param(&self, name: &str) -> Result<usize> {
        let own = self
            .program
            .params
            .iter()
            .take_while(|it| it.role == Role::User);
        find_name("parameter", name, own.map(|it| &it.name[..]))
    }

    pub fn set(&mut self, name: &str, value: &Value) -> Result<()> {
        let index = self.param(name)?;
        self.params[index] = self.program.params[index].word(value)?;
        Ok(())
    }

    /// Fails unless the parameters and the grid are as the model requires.
    pub fn ensure_allowed(&self) -> Result<()> {
        let (params, size) = (&self.program.params, self.domain.size);
        let value = |index: usize| Value::new(&params[index].ty, self.params[index]);
        // A map sets the size of a cell without asking.
        if let Some(index) = (0..params.len()).find(|&it| !params[it].admits(self.params[it])) {
            params[index].word(&value(index))?;
        }
        let (mut words, boundary) = (self.params.clone(), self.domain.boundary);
        (self.program).tell_wrapping(&mut words, boundary == Boundary::Wrap);
        let mut requirements = self.program.requirements.iter();
        let Some(unmet) = requirements.find(|it| it.formula.settled(&words, size) == 0) else {
            return Ok(());
        };
        let mut given = Vec::new();
        for inst in &unmet.formula.code.insts {
            let part = match *inst {
                Inst::Param(index) if params[index].role == Role::Wraps => {
                    format!("the boundary `{boundary}`")
                }
                Inst::Param(index) => format!("`{}` = {}", params[index].name, value(index)),
                Inst::Extent(_) => format!("a {size} grid"),
                _ => continue,
            };
            if !given.contains(&part) {
                given.push(part);
            }
        }
        let (given, Requirement { text, reason, .. }) = (given.join(" and "), unmet);
        let message = format!("with {given}, {reason}\n  the model requires `{text}`");
        Err(Error::Argument(message))
    }

    pub fn field(&self, name: &str) -> Result<usize> {
        field_index(&self.program, Some(name))
    }
}

/// The field of this name, or else the first.
pub(super) fn field_index(program: &Program, name: Option<&str>) -> Result<usize> {
    let own = program.fields.iter().take_while(|it| !is_hidden(it));
    let names = own.map(|field| &field.name[..]);
    name.map_or(Ok(0), |name| find_name("field", name, names))
}
