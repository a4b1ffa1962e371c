//! Files of nothing but little-endian 16-bit levels, whose size and scale are in a sidecar.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::{Rows, Sidecar};
use crate::formats::atomic::AtomicFile;
use crate::formats::open;
use crate::grid::ensure_memory;
use crate::{Error, Result};

/// About the most levels that are written at a time.
const RUN: usize = 1 << 16;

/// Writes the rows of levels that `rows` gives, north row first.
pub(crate) fn write(
    path: &Path,
    sidecar: &Sidecar,
    rows: impl FnOnce(&mut dyn FnMut(&[u32]) -> Result<()>) -> Result<()>,
) -> Result<()> {
    let ([width, height], mut file) = (sidecar.size, AtomicFile::create(path)?);
    // Rows that come in the file's reverse order are gathered, so that it is written in long runs.
    let (each, mut run, mut done) = ((RUN / width).max(1), Vec::new(), 0);
    rows(&mut |row| {
        run.push(Vec::from_iter(
            row.iter().map(|&level| (level as u16).to_le_bytes()),
        ));
        done += 1;
        if run.len() < each && done < height {
            return Ok(());
        }
        let [first, last] = [done - run.len(), done - 1].map(|row| sidecar.rows.flip(row, height));
        if first > last {
            run.reverse();
        }
        let sought = file.seek(SeekFrom::Start(2 * (first.min(last) * width) as u64));
        let written = sought.and_then(|_| {
            run.drain(..)
                .try_for_each(|it| file.write_all(it.as_flattened()))
        });
        written.map_err(|cause| Error::writing(path, cause))
    })?;
    file.commit()
}

/// A file that has as many levels as it should.
pub(crate) struct Raw {
    pub extent: [usize; 2],
    path: PathBuf,
    file: File,
    range: [f64; 2],
    rows: Rows,
}

impl Raw {
    /// With no sidecar, the file is a square of heights from 0 to 1.
    pub fn open(path: &Path) -> Result<Self> {
        let failed = |cause| Error::reading(path, cause);
        let file = open(path)?.into_inner();
        let length = file.metadata().map_err(failed)?.len();
        let (side, beside) = ((length / 2).isqrt() as usize, Sidecar::path(path));
        let sidecar = Sidecar::read(&beside)?;
        let ([width, height], range, rows) = match &sidecar {
            Some(sidecar) => (sidecar.size, sidecar.range, sidecar.rows),
            None => ([side; 2], [0.0, 1.0], Rows::NorthFirst),
        };
        if length == 0 || (width as u128 * height as u128).saturating_mul(2) != length.into() {
            let beside = beside.display();
            let problem = match sidecar {
                Some(_) => {
                    format!("{length} bytes are not the {width}x{height} heights of {beside}")
                }
                None => format!(
                    "{length} bytes are no square of 16-bit heights; if the file is whole, put \
                 {{\"version\": 1, \"size\": [WIDTH, HEIGHT]}} in {beside}"
                ),
            };
            return Err(Error::file(path, problem));
        }
        Ok(Self {
            extent: [width, height],
            path: path.into(),
            file,
            range,
            rows,
        })
    }

    /// Gives the heights, north row first.
    pub fn rows(mut self, visit: &mut crate::formats::Rows) -> Result<()> {
        let ([width, height], [low, high]) = (self.extent, self.range);
        ensure_memory(
            width as u64 * 10,
            &format!("a row of {}", self.path.display()),
        )?;
        let (mut bytes, mut heights) = (vec![[0; 2]; width], vec![0.0; width]);
        for y in 0..height {
            let place = SeekFrom::Start(2 * (self.rows.flip(y, height) * width) as u64);
            let read = (self.file.seek(place))
                .and_then(|_| self.file.read_exact(bytes.as_flattened_mut()));
            read.map_err(|cause| Error::reading(&self.path, cause))?;
            for (value, &level) in heights.iter_mut().zip(&bytes) {
                let height = low + (high - low) * f64::from(u16::from_le_bytes(level)) / 65535.0;
                *value = f64::from(height as f32);
            }
            visit(y, &heights)?;
        }
        Ok(())
    }
}
