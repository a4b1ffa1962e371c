//! A CD++ model as the rest of the library sees it: one of its spaces, as a grid of doubles.
//!
//! Columns are x and rows are y. All further axes are z, taken together in cell order.

use std::path::Path;
use std::sync::Arc;

use super::ast::{Space, System, is_within, tuple};
use super::operator::UNDEFINED;
use super::palette::Palette;
use super::space::MAX_CELLS;
use crate::error::find_name;
use crate::grid::{Domain, Rect, high_word};
use crate::program::{Builder, Field, Fold, Measure, Number, Op, Program, Type};
use crate::{Boundary, Error, Result, Size};

/// A model, and which of its spaces is the grid. Field `i` is that space's port `i`.
#[derive(Clone, Debug)]
pub(crate) struct Facade {
    pub system: System,
    /// One of the system's spaces.
    pub shown: usize,
    palette: Option<Palette>,
    /// What was dropped or assumed in reading it.
    pub warnings: Vec<String>,
    /// Its text, with its macros written out.
    pub expanded: Arc<str>,
}

impl Facade {
    pub(super) fn new(
        system: System,
        palette: Option<Palette>,
        warnings: Vec<String>,
        expanded: &str,
    ) -> Self {
        Self {
            expanded: expanded.into(),
            system,
            shown: 0,
            palette,
            warnings,
        }
    }

    pub fn space(&self) -> &Arc<Space> {
        &self.system.spaces[self.shown]
    }

    fn space_mut(&mut self) -> &mut Space {
        Arc::make_mut(&mut self.system.spaces[self.shown])
    }

    pub fn show(&mut self, space: &str) -> Result<()> {
        let names = self.system.spaces.iter().map(|it| &it.name[..]);
        self.shown = find_name("cell space", &space.to_lowercase(), names)?;
        Ok(())
    }

    pub fn set_palette(&mut self, path: &Path) -> Result<()> {
        self.palette = Some(Palette::open(path)?);
        Ok(())
    }

    pub fn set_tolerance(&mut self, tolerance: f64) -> Result<()> {
        if !(0.0..f64::MAX).contains(&tolerance) {
            return Err(Error::Argument(format!(
                "a tolerance must be finite and at least 0, not {tolerance}"
            )));
        }
        let spaces = self.system.spaces.iter_mut();
        spaces.for_each(|space| Arc::make_mut(space).tolerance = tolerance);
        Ok(())
    }

    /// Leaves every cell of the grid at `initialValue`, for the caller to start.
    pub fn clear_start(&mut self) {
        let start = &mut self.space_mut().start;
        (start.cells, start.file) = (Vec::new(), None);
    }

    pub fn domain(&self) -> Domain {
        self.space().domain()
    }

    /// Gives the grid another size and border, as if the file had said so. All that names a cell
    /// keeps its coordinates, but a zone that spans an axis still does.
    pub fn fit(
        &mut self,
        Domain { size, boundary }: Domain,
        notes: &mut Vec<String>,
    ) -> Result<()> {
        let refuse = |problem: String| Err(Error::Argument(problem));
        let ([width, height, depth], usual) = (size.extent(), self.domain().size);
        let space = self.space_mut();
        space.wrapped = match boundary {
            Boundary::Wrap | Boundary::Fixed => boundary == Boundary::Wrap,
            _ => {
                return refuse(format!(
                    "a CD++ space has the boundary `wrap` or `fixed`, and not `{boundary}`"
                ));
            }
        };
        if size == usual {
            return Ok(());
        }
        if size.cells() > MAX_CELLS {
            return Err(Error::TooLarge(format!(
                "a {size} grid is too large: a CD++ space has at most {MAX_CELLS} cells"
            )));
        }
        let (name, old) = (&space.name, space.dim.clone());
        match &mut space.dim[..] {
            [rows, columns] => (*rows, *columns) = (height, width),
            [rows, columns, planes] => (*rows, *columns, *planes) = (height, width, depth),
            [rows, columns, ..] if depth == usual.extent()[2] => {
                (*rows, *columns) = (height, width)
            }
            _ => {
                let problem = format!(
                    "[{name}] is {}, and only its rows and columns can change: give a width and a height",
                    tuple(&old)
                );
                return refuse(problem);
            }
        }
        let dim = &space.dim;
        for zone in &mut space.zones {
            for (axis, last) in zone.last.iter_mut().enumerate() {
                let spans = zone.first[axis] == 0 && *last == old[axis] - 1;
                *last = if spans {
                    dim[axis] - 1
                } else {
                    (*last).min(dim[axis] - 1)
                };
            }
        }
        space.zones.retain(|zone| is_within(&zone.first, dim));
        let mut linked =
            (space.inlets.iter().map(|it| &it.cell)).chain(space.outlets.iter().map(|it| &it.cell));
        if let Some(cell) = linked.find(|cell| !is_within(cell, dim)) {
            return refuse(format!(
                "a {size} grid lacks the cell {} of [{name}], which has a link",
                tuple(cell)
            ));
        }
        if let Some(cell) = space.bare_cell() {
            return refuse(format!(
                "on a {size} grid the cell {} has no rules: [{name}] has no \
                 `localTransition`, and no zone holds it",
                tuple(&cell)
            ));
        }
        if !space.zones.is_empty() {
            notes.push(format!(
                "the zones of [{name}] keep their coordinates, but those that span an axis still do"
            ));
        }
        if space.each_start(|_, _| {})? {
            notes.push(format!(
                "a {size} grid leaves out some of the initial values of [{name}]"
            ));
        }
        Ok(())
    }

    /// A program with the grid's fields, colors and measures, and no rule.
    pub fn program(&self) -> Program {
        let space = self.space();
        let main = main_port(space);
        Program {
            measures: measures(main).into(),
            color: self.palette.as_ref().map(|palette| palette.formula(main)),
            ..space.program()
        }
    }
}

impl Space {
    pub fn domain(&self) -> Domain {
        let dim = &self.dim;
        let sides = [dim[1], dim[0], dim[2..].iter().product()];
        Domain {
            size: Size::from_sides(&sides[..dim.len().min(3)]).expect("two or three sides"),
            boundary: if self.wrapped {
                Boundary::Wrap
            } else {
                Boundary::Fixed
            },
        }
    }

    /// A program with its fields, and nothing else.
    pub fn program(&self) -> Program {
        let has_namesake = self.ports.iter().any(|port| port == "value");
        let fields = self.ports.iter().enumerate().map(|(index, port)| Field {
            name: if index == 0 && !has_namesake {
                "value".into()
            } else {
                port.clone()
            },
            doc: match index {
                0 => format!("The cells of [{}]. NaN is `?`.", self.name),
                _ => format!("The neighbor port `~{port}`."),
            },
            ty: Type::Double,
            default: high_word(self.start.value),
        });
        Program {
            doc: format!("A CD++ model, shown by its cell space [{}].", self.name),
            domain: self.domain(),
            hex: false,
            tables: Default::default(),
            steps: None,
            fields: fields.collect(),
            params: Vec::new(),
            requirements: Vec::new(),
            measures: Vec::new(),
            levels: Default::default(),
            init: None,
            stages: Vec::new(),
            color: None,
            windows: [None; 3],
            timing: Default::default(),
        }
    }
}

/// The first port that any rule gives a result to. It is the one that is drawn and measured.
fn main_port(space: &Space) -> usize {
    let rules = space.sections.iter().flat_map(|section| &section.rules);
    let results = rules.flat_map(|rule| &rule.results);
    results.map(|(port, _)| *port).min().unwrap_or(0)
}

/// Counts, for which the high word of a double is enough.
fn measures(field: usize) -> [Measure; 2] {
    let kinds = [
        (
            "nonzero",
            "The number of cells that are neither 0 nor `?`.",
            true,
        ),
        ("undefined", "The number of cells that are `?`.", false),
    ];
    kinds.map(|(name, doc, counts_numbers)| {
        let mut b = Builder::default();
        let word = b.read(field, [0; 3]);
        let mut item = b.op(Op::Eq, word, high_word(UNDEFINED));
        if counts_numbers {
            let is_zero = b.op(Op::Eq, word, 0);
            let is_either = b.or(item, is_zero);
            item = b.not(is_either);
        }
        Measure {
            name: name.into(),
            doc: doc.into(),
            fold: Fold::Sum,
            mean: false,
            over: None,
            number: Number::Int,
            formula: b.finish_formula(item),
        }
    })
}

/// The place in cell order of each cell of a box of the grid, row by row.
pub(crate) fn indices(dim: &[usize], rect: Rect) -> impl Iterator<Item = usize> + use<> {
    let (width, depth) = (dim[1], dim[2..].iter().product::<usize>());
    (0..rect.rows()).flat_map(move |row| {
        let [x, y, z] = rect.position(row * rect.extent[0]).map(|at| at as usize);
        (x..x + rect.extent[0]).map(move |x| (y * width + x) * depth + z)
    })
}
