//! Splat maps: how much of each of four textures covers each cell, in shares that add up to 255.

use std::path::{Path, PathBuf};

use super::job::{Content, Job};
use super::land::Land;
use super::{Derived, Target};
use crate::Result;
use crate::formats::png::{self, Pixels};
use crate::grid::Rect;
use crate::simulation::scene::{Scene, Sink};

/// The layers that follow the heights.
const LAYERS: [&str; 4] = ["grass", "rock", "sand", "snow"];

/// Between these slopes, in degrees, soil gives way to rock.
const ROCK: [f32; 2] = [35.0, 48.0];
/// Between these shares of the way from the sea to the summit, sand ends and snow begins.
const SAND: [f32; 2] = [0.005, 0.025];
const SNOW: [f32; 2] = [0.65, 0.8];

impl Job {
    /// The file of each layer, for a target that takes them apart.
    pub fn layer_paths(&self, path: &Path) -> Option<Vec<PathBuf>> {
        let (Content::Splat(_), Some(Derived::Splat(fields)), Some(Target::Unreal)) =
            (&self.content, &self.output.derived, self.output.target)
        else {
            return None;
        };
        let layers = LAYERS.into_iter().filter(|_| fields.is_empty());
        let names = layers.chain(fields.iter().map(String::as_str));
        let paths = names.map(|name| {
            let mut file = path.file_stem().unwrap_or_default().to_owned();
            file.push(format!("-{name}.png"));
            path.with_file_name(file)
        });
        Some(paths.collect())
    }

    pub fn write_splat(
        &self,
        scene: &mut Scene,
        fields: &[usize],
        range: [f64; 2],
        path: &Path,
    ) -> Result<()> {
        let size = self.size().map(|side| side as u32);
        let mut rows = |sink: &mut Sink| {
            for band in self.bands() {
                let cells = self.splat(scene, fields, band, range)?;
                for row in cells.chunks(band.extent[0]) {
                    let row = row.iter().cycle().take(size[0] as usize);
                    sink(&Vec::from_iter(
                        row.map(|&it| u32::from_be_bytes(it).rotate_right(8)),
                    ))?;
                }
            }
            Ok(())
        };
        match self.layer_paths(path) {
            Some(paths) => write_layers(&paths, size, &mut rows),
            None => png::write(path, size, &Pixels::Colors, rows),
        }
    }

    /// The shares of each cell of a band.
    fn splat(
        &self,
        scene: &mut Scene,
        fields: &[usize],
        band: Rect,
        range: [f64; 2],
    ) -> Result<Vec<[u8; 4]>> {
        if fields.is_empty() {
            let land = Land::read(self, scene, band, range)?;
            let places = band
                .along(1)
                .flat_map(|y| (0..band.extent[0]).map(move |x| [x, y as usize]));
            let weights = places.map(|at| weights(&land, at, range).unwrap_or_default());
            return Ok(weights.map(shares).collect());
        }
        let layers = fields.iter().map(|&field| scene.values(field, band));
        let layers = layers.collect::<Result<Vec<_>>>()?;
        let weights =
            |cell: usize| [0, 1, 2, 3].map(|at| layers.get(at).map_or(0.0, |it| it[cell] as f32));
        Ok((0..layers[0].len()).map(weights).map(shares).collect())
    }
}

/// Writes red, green, blue and alpha to a file each, as far as there are paths, all in one pass over the rows.
fn write_layers(
    paths: &[PathBuf],
    size: [u32; 2],
    rows: &mut dyn FnMut(&mut Sink) -> Result<()>,
) -> Result<()> {
    let Some((path, earlier)) = paths.split_last() else {
        return rows(&mut |_| Ok(()));
    };
    let (wide, range, shift) = (false, [0.0, 1.0], [16, 8, 0, 24][earlier.len()]);
    png::write(path, size, &Pixels::Gray { wide, range }, |own| {
        write_layers(earlier, size, &mut |others| {
            rows(&mut |row| {
                own(&Vec::from_iter(row.iter().map(|it| it >> shift & 255)))?;
                others(row)
            })
        })
    })
}

/// The sea is at 0 if the heights pass through that, and otherwise at the lowest.
fn weights(land: &Land, at: [usize; 2], [low, high]: [f64; 2]) -> Option<[f32; 4]> {
    let between = |[from, to]: [f32; 2], value: f32| {
        let along = ((value - from) / (to - from)).clamp(0.0, 1.0);
        along * along * (3.0 - 2.0 * along)
    };
    let sea = if (low..high).contains(&0.0) { 0.0 } else { low };
    let altitude = ((f64::from(land.height(at)?) - sea) / (high - sea)) as f32;
    let rock = between(ROCK, land.normal(at)?[2].acos().to_degrees());
    let (sand, snow) = (1.0 - between(SAND, altitude), between(SNOW, altitude));
    let soil = 1.0 - rock;
    Some([soil * (1.0 - sand - snow), rock, soil * sand, soil * snow])
}

/// Rounding the running total leaves nothing over. With no weight at all, the first layer covers.
fn shares(weights: [f32; 4]) -> [u8; 4] {
    let weights = weights.map(|it| if it > 0.0 { it.min(1.0) } else { 0.0 });
    let total: f32 = weights.iter().sum();
    if total == 0.0 {
        return [255, 0, 0, 0];
    }
    let (mut sum, mut given) = (0.0, 0);
    weights.map(|weight| {
        sum += weight;
        let upto = (sum / total * 255.0).round() as u8;
        upto - std::mem::replace(&mut given, upto)
    })
}
