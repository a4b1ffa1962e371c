//! A world's kernels as files, for an engine that runs shaders of its own.

use super::Builder;
use super::start::supply;
use crate::engine::gpu::export::{File, export};
use crate::engine::rows::Rows;
use crate::engine::{Engine, cpu};
use crate::plan::Plan;
use crate::{Boundary, Error, Language, Result};

/// The compute shaders of one model on one grid, and a manifest that says how to run them.
#[derive(Clone)]
pub struct Kernels {
    shaders: Vec<File>,
    data: Vec<File>,
    manifest: String,
}

impl Builder {
    /// Writes this world's kernels in a shader language. They fit wgpu's default limits, and need
    /// nothing of this crate when they run.
    pub fn kernels(&self, language: Language) -> Result<Kernels> {
        self.model.ensure_untimed("it has no kernels to export")?;
        if let boundary @ (Boundary::Grow | Boundary::Surface(_)) = self.own_boundary() {
            return Err(Error::Argument(format!(
                "a GPU cannot run a world with the boundary `{boundary}`, so it has no kernels; \
                 give it a size and another boundary"
            )));
        }
        let (setup, supplied) = self.run_levels(&mut Vec::new())?;
        let plan = Plan::new(setup.program.clone(), setup.domain);
        let mut start = None;
        if !supplied.is_empty() {
            let engine = start.insert(cpu::open(plan.clone(), self.wishes.cpu())?);
            let marks = supply(engine, &setup.program, &supplied)?;
            engine.init(setup.inputs(0), &marks)?;
        }
        let start = start.as_mut().map(|it| &mut it.backend as &mut dyn Rows);
        let (shaders, data, manifest) =
            export(self.model.name(), plan, setup.inputs(0), start, language)?;
        Ok(Kernels {
            shaders,
            data,
            manifest,
        })
    }
}

impl Kernels {
    /// The name and the bytes of each shader: one in all, or in GLSL one for each entry point.
    pub fn shaders(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.shaders.iter().map(|(name, it)| (&name[..], &it[..]))
    }

    /// JSON that gives the bindings, the packing of cells, and what to dispatch in which order.
    pub fn manifest(&self) -> &str {
        &self.manifest
    }

    /// The shaders, then `start.bin` if the first cells come from files or levels, `tables.bin` if
    /// the kernels read tables, and then `manifest.json`.
    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let data = self.data.iter().map(|(name, it)| (&name[..], &it[..]));
        let manifest = ("manifest.json", self.manifest.as_bytes());
        self.shaders().chain(data).chain([manifest])
    }

    /// Writes the files in a folder, which is made if need be. None replaces an old one until all
    /// are whole.
    #[cfg(feature = "formats")]
    pub fn save(&self, folder: impl AsRef<std::path::Path>) -> Result<()> {
        use crate::formats::atomic::AtomicFile;
        use std::io::Write;
        let written = self.files().map(|(name, bytes)| {
            AtomicFile::holding(&folder.as_ref().join(name), |file| file.write_all(bytes))
        });
        let written = written.collect::<Result<Vec<_>>>()?;
        written.into_iter().try_for_each(AtomicFile::commit)
    }
}

impl std::fmt::Debug for Kernels {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let names = Vec::from_iter(self.files().map(|(name, _)| name));
        f.debug_tuple("Kernels").field(&names).finish()
    }
}
