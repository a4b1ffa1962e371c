//! A plan's kernels and the manifest that says how to run them, for a device with only the default
//! limits. `docs/kernels.md` is the manifest's definition.

#[cfg(feature = "shaders")]
mod back;
mod language;
mod manifest;

use serde_json::{Value as Json, json};

pub use self::language::Language;
use super::atlas::Atlas;
use super::backend::folding;
use super::shape::Shape;
use super::state::whole_texels;
use super::trial::guess_depth;
use super::wgsl::{self, Standalone};
use crate::Result;
use crate::engine::rows::{Rows, Span};
use crate::grid::ensure_memory;
use crate::plan::{Kernel, Node, Plan, Sink, Sweep, Uniforms, Work};
use crate::program::{Inputs, Tables};

/// A file's name and its bytes.
pub(crate) type File = (String, Vec<u8>);

/// Kernels being gathered.
struct Export {
    plan: Plan,
    atlas: Atlas,
    module: Standalone,
    /// Each entry point, with how it is dispatched.
    kernels: Vec<(String, Json)>,
    /// The most partial totals of any measure.
    partials: usize,
    /// The words of all kernels' tables.
    tables: Vec<u32>,
}

impl Export {
    /// Adds a kernel, and gives the entry points to run for it. A total is that of this measure.
    fn add(&mut self, kernel: &Kernel, host: &Uniforms, measure: usize) -> Result<Vec<String>> {
        let kernel = &self.with_shared_tables(kernel);
        let (layout, shape, number) = (&self.plan.layout, Shape::PORTABLE, self.kernels.len());
        let entry = wgsl::generate(kernel, layout, self.atlas, shape, None, number)?;
        let (launch, is_step) = match kernel.sink {
            Sink::State(_) => (entry.walk.over_grid(layout, shape), true),
            Sink::Total { .. } => (entry.walk.over_total(layout, self.atlas), false),
        };
        let name = self.module.kernel(entry, host, launch);
        let mut names = vec![self.list(name, launch.groups, host.runs, is_step)];
        if let Sink::Total { fold, float, .. } = kernel.sink {
            let own = self.plan.program.measures.get(measure);
            let how = folding(
                launch,
                fold,
                float,
                own,
                self.plan.layout.domain.size.cells(),
                measure,
            );
            self.partials = self.partials.max(launch.walkers as usize);
            let name = self.module.fold(&names[0], how);
            names.push(self.list(name, [1; 3], 1, false));
        }
        Ok(names)
    }

    /// A kernel that finds its tables among those of all.
    fn with_shared_tables(&mut self, kernel: &Kernel) -> Kernel {
        let (own, mut moved) = (kernel.tables.words(), kernel.clone());
        if !self.tables.ends_with(own) {
            self.tables.extend(own);
        }
        let start = self.tables.len() - own.len();
        let tables = moved.nodes.iter_mut().filter_map(Node::table);
        tables.for_each(|table| table.start += start as u32);
        moved.tables = Tables::default();
        if !own.is_empty() {
            moved.tables.add(&self.tables);
        }
        moved
    }

    fn list(&mut self, name: String, workgroups: [u32; 3], runs: u32, swaps: bool) -> String {
        let dispatch = json!({ "workgroups": workgroups, "runs": runs, "swaps": swaps });
        self.kernels.push((name.clone(), dispatch));
        name
    }

    fn sweep(&mut self, sweep: &Sweep) -> Result<Vec<String>> {
        self.add(&sweep.kernel, &sweep.uniforms, 0)
    }

    /// The kernels that make generation 0.
    fn start(&mut self) -> Result<Vec<String>> {
        let none = Uniforms::none();
        let mut names = self.add(&Kernel::defaults(&self.plan.layout), &none, 0)?;
        if let Some(init) = self.plan.init(&vec![false; self.plan.program.fields.len()]) {
            names.extend(self.sweep(&init)?);
        }
        Ok(names)
    }

    fn picture(&mut self) -> Option<Vec<String>> {
        let Plan {
            program, layout, ..
        } = &self.plan;
        let [width, height, depth] = layout.domain.size.extent().map(|side| side as u32);
        let limits = wgpu::Limits::default();
        let most = match layout.domain.size.sides().len() {
            3 => limits.max_texture_dimension_3d,
            _ => limits.max_texture_dimension_2d,
        };
        let color = program.color.as_ref()?;
        if width.max(height).max(depth) > most || color.turns() > wgsl::PIXEL_TURNS {
            return None;
        }
        let workgroups = [width.div_ceil(8), height.div_ceil(8), depth];
        let name = self.module.picture(color, &program.fields, layout);
        Some(vec![self.list(name, workgroups, 1, false)])
    }

    /// The texels of a texture that holds the cells of `rows`.
    fn texels(&self, rows: &mut dyn Rows) -> Result<Vec<u8>> {
        ensure_memory(3 * self.atlas.bytes(), "the start's file")?;
        let span = Span::whole(&self.plan.layout);
        let words = whole_texels(&span, &rows.read_rows(&span)?);
        let mut bytes = Vec::from_iter(words.into_iter().flat_map(u32::to_le_bytes));
        bytes.resize(self.atlas.bytes() as usize, 0);
        Ok(bytes)
    }
}

/// The shaders, any files of the start and of tables, and the manifest. `start` holds generation 0, if kernels alone
/// cannot make it.
pub(crate) fn export(
    name: &str,
    plan: Plan,
    inputs: Inputs,
    start: Option<&mut dyn Rows>,
    language: Language,
) -> Result<(Vec<File>, Vec<File>, String)> {
    let plan = plan.with_loops();
    let (program, works, depth) = (plan.program.clone(), plan.generation(), guess_depth(&plan));
    let mut export = Export {
        atlas: Atlas::new(&plan.layout, &wgpu::Limits::default()).map_err(|_| {
            let size = plan.layout.domain.size;
            crate::Error::TooLarge(format!("a {size} grid of this model does not fit one texture at wgpu's default limits, as these kernels need"))
        })?,
        plan,
        module: Standalone::default(),
        kernels: Vec::new(),
        partials: 1,
        tables: Vec::new(),
    };
    let start_file = start.map(|rows| export.texels(rows)).transpose()?;
    let start_file = start_file.map(|bytes| ("start.bin".to_owned(), bytes));
    let start = match &start_file {
        Some((file, _)) => json!({ "file": file }),
        None => json!({ "kernels": export.start()? }),
    };
    let mut measures = Vec::new();
    for (index, measure) in program.measures.iter().enumerate() {
        let Sweep { kernel, uniforms } = export.plan.measure(measure);
        measures.push(export.add(&kernel, &uniforms, index)?);
    }
    let mut step = Vec::new();
    for work in &works {
        step.extend(match work {
            Work::Feed(measure) => measures[*measure].clone(),
            passes => {
                let sweep = export.plan.sweep(passes);
                export.sweep(&sweep)?
            }
        });
    }
    let mut steps = vec![json!({ "generations": 1, "kernels": step })];
    if depth > 1 && !works.is_empty() {
        let sweep = export.plan.sweep(&Work::Passes {
            stages: 0..program.stages.len(),
            generations: depth,
        });
        steps.push(json!({ "generations": depth, "kernels": export.sweep(&sweep)? }));
    }
    let picture = export
        .picture()
        .map(|kernels| json!({ "kernels": kernels }));

    let (plan, atlas) = (&export.plan, export.atlas);
    let counts = [
        program.params.len().div_ceil(4),
        measures.len(),
        export.partials,
    ];
    let [params, totals, partials] = counts.map(|count| count.max(1));
    let counts = [params, totals, partials, export.tables.len()];
    let tables = Vec::from_iter(export.tables.iter().flat_map(|word| word.to_le_bytes()));
    let tables_file = (!tables.is_empty()).then(|| (manifest::TABLES_FILE.to_owned(), tables));
    let source = export.module.finish(&plan.layout, atlas, counts);
    let (shaders, entries) = language::translate(source, language)?;
    let kernels = export.kernels.into_iter().map(|(name, mut kernel)| {
        let entry = entries.iter().find(|entry| entry.name == name);
        entry
            .expect("an entry point for each kernel")
            .describe(&mut kernel);
        (name, kernel)
    });
    let manifest = json!({
        "format": "cellmill-kernels",
        "version": 1,
        "model": name,
        "language": language.to_string(),
        "exact": program.is_exact(),
        "size": plan.layout.domain.size.sides(),
        "boundary": plan.layout.domain.boundary.to_string(),
        "state": manifest::state(plan, atlas),
        "inputs": manifest::inputs(&program, inputs),
        "bindings": manifest::bindings(plan, counts, picture.is_some()),
        "kernels": serde_json::Map::from_iter(kernels),
        "start": start,
        "steps": steps,
        "measures": manifest::measures(plan, measures),
        "picture": picture,
    });
    let data = start_file.into_iter().chain(tables_file).collect();
    Ok((shaders, data, format!("{manifest:#}\n")))
}
