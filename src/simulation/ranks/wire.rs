//! What rank 0 asks of the others, and what they answer. All run one version, so it is no lasting format.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Array;
use crate::engine::Slot;
use crate::grid::{Domain, Patch, Rect};
use crate::import::cdpp::ast::Space;
use crate::import::cdpp::sync::{Answer, Lens, Order};
use crate::model::Identity;
use crate::plan::Plan;
use crate::program::{Field, Inputs, Measure, Param, Pass, Program, Stage, Tables, Total};
use crate::simulation::snapshot::Binding;
use crate::{Result, Size};

#[derive(Serialize, Deserialize)]
pub(super) enum Call {
    Quit,
    Hello,
    /// Each world has a number.
    Open(u64, Box<Opening>),
    Close(u64),
    Do(u64, Command),
    /// A band for the depot, by its number.
    Keep(u64, Patch),
    Fetch(u64),
    Forget(u64),
}

/// A world, how it is cut, and what is wished of its engines.
#[derive(Serialize, Deserialize)]
pub(super) struct Opening {
    pub content: Content,
    pub axis: usize,
    pub halo: usize,
    /// The first row, the rank and the engine of each slab.
    pub slabs: Vec<(usize, usize, String)>,
    pub adapters: Vec<String>,
    pub threads: Option<usize>,
    pub tuning: bool,
    pub default_limits: bool,
    pub sleeping: bool,
    pub generations: Option<u64>,
    pub memory_budget: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Content {
    Program(Box<Rule>),
    /// A CD++ space in doubles, and whether they are to be its initial ones.
    Doubles(Arc<Space>, bool),
}

/// As much of a program as an engine needs, over a domain. Ranks are sent it, since a map or the lowering
/// of a CD++ model rewrites a program in ways that only rank 0 knows.
#[derive(Serialize, Deserialize)]
pub(super) struct Rule {
    sides: Vec<usize>,
    boundary: String,
    fields: Vec<Field>,
    params: Vec<Param>,
    measures: Vec<Measure>,
    init: Option<Pass>,
    stages: Vec<Stage>,
    tables: Vec<u32>,
}

/// [`Inputs`] that own their parameters.
#[derive(Serialize, Deserialize)]
pub(super) struct Moment(u64, u64, Vec<u32>);

/// A call of `Engine`, or a rank's part in reading or writing a file.
#[derive(Serialize, Deserialize)]
pub(super) enum Command {
    Write(usize, Patch),
    Read(usize, Rect),
    Init(Moment, Vec<bool>),
    Step(Moment, u64),
    RunStage(Moment, usize),
    Total(Moment, usize, Measure),
    Probe(Moment, usize, Pass),
    Save(Slot),
    Restore(Slot),
    Differs(Slot),
    Changes(Slot),
    Occupied,
    SetBackground(Vec<u32>),
    Finish,
    FillHalos,
    /// Has files show a program's words as the values of its CD++ space.
    Show(Lens),
    /// For a space in doubles.
    Obey(Order),
    /// The file that starts a field, and where in the grid that goes.
    ReadArray(Array, String, Rect),
    /// A file, and where the values start in it.
    WriteArray(Array, String, u64),
    /// With the generation that its head must have.
    ReadSnapshot(String, u64, Binding),
    /// Compresses some of its bands, from the one with this number on.
    Pack(Binding, Vec<usize>),
    /// Writes those into a file, at its own of these offsets.
    Put(String, Vec<u64>),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    Done,
    /// With the version of cellmill.
    Model(String, Identity),
    Cells(Patch),
    Total(Total),
    Flag(bool),
    Boxes(Vec<Rect>),
    /// The background, and the boxes outside which it lies.
    Occupied(Vec<u32>, Vec<Rect>),
    Answer(Answer),
    /// How many bands, and how many bytes.
    Packed(usize, u64),
}

impl From<Inputs<'_>> for Moment {
    fn from(inputs: Inputs) -> Self {
        Self(inputs.seed, inputs.generation, inputs.params.into())
    }
}

impl Moment {
    pub fn inputs(&self) -> Inputs<'_> {
        Inputs {
            seed: self.0,
            generation: self.1,
            params: &self.2,
        }
    }
}

impl From<Rule> for Content {
    fn from(rule: Rule) -> Self {
        Self::Program(rule.into())
    }
}

impl Rule {
    pub fn of(plan: &Plan) -> Self {
        let (program, Domain { size, boundary }) = (&plan.program, plan.layout.domain);
        Self {
            sides: size.sides().into(),
            boundary: boundary.to_string(),
            fields: program.fields.clone(),
            params: program.params.clone(),
            measures: program.measures.clone(),
            init: program.init.clone(),
            stages: program.stages.clone(),
            tables: program.tables.words().into(),
        }
    }

    pub fn plan(&self) -> Result<Plan> {
        let domain = Domain {
            size: Size::try_from(&self.sides[..])?,
            boundary: self.boundary.parse()?,
        };
        let mut tables = Tables::default();
        if !self.tables.is_empty() {
            tables.add(&self.tables);
        }
        let program = Program {
            doc: String::new(),
            domain,
            hex: false,
            steps: None,
            fields: self.fields.clone(),
            params: self.params.clone(),
            requirements: Vec::new(),
            measures: self.measures.clone(),
            levels: Arc::default(),
            init: self.init.clone(),
            stages: self.stages.clone(),
            tables,
            timing: Default::default(),
            color: None,
            windows: [None; 3],
        };
        Ok(Plan::new(program.into(), domain))
    }
}
