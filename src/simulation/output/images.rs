//! Outputs that are colored pixels: pictures, hill shading and normal maps.

use std::path::Path;

use super::job::{Content, Job};
use super::land::Land;
use super::{Format, Target};
use crate::Result;
use crate::formats::export::{Animation, Image};
use crate::formats::png::{self, Pixels};
use crate::grid::Rect;
use crate::simulation::picture::Painter;
use crate::simulation::scene::{Scene, Sink};

/// The way to the sun, to the east, north and up: north-west, and half way up the sky.
const SUN: [f32; 3] = [-0.5, 0.5, std::f32::consts::FRAC_1_SQRT_2];
/// The share of level ground's light that comes from the whole sky.
const AMBIENT: f32 = 0.3;
/// Land with no color of its own, dark enough for a slope in full sun to be brighter.
const BARE: u32 = 0xffc4_c4c4;

impl Job {
    pub fn write_image(&self, scene: &mut Scene, range: [f64; 2], path: &Path) -> Result<()> {
        match self.format {
            Format::Still(format) => self.image(scene, range)?.save(path, format),
            Format::Moving(animation) => animation.save(
                path,
                self.output.fps,
                [self.image(scene, range)].into_iter(),
            ),
            _ => {
                let (painter, palette) = self.painter(scene, range);
                let pixels = match self.content {
                    Content::Normals => Pixels::Opaque,
                    _ => palette.map_or(Pixels::Colors, Pixels::Indexed),
                };
                png::write(path, self.size().map(|side| side as u32), &pixels, |sink| {
                    self.pixels(scene, painter, range, sink)
                })
            }
        }
    }

    pub fn image(&self, scene: &mut Scene, range: [f64; 2]) -> Result<Image> {
        let ((painter, palette), [width, height]) = (self.painter(scene, range), self.size());
        let mut pixels = Vec::with_capacity(width * height);
        self.pixels(scene, painter, range, &mut |row| {
            pixels.extend_from_slice(row);
            Ok(())
        })?;
        let size = [width as u32, height as u32];
        Ok(Image {
            size,
            palette,
            pixels,
        })
    }

    /// What colors the cells, and the palette that it indexes, if any.
    pub fn painter(&self, scene: &Scene, range: [f64; 2]) -> (Option<Painter>, Option<Vec<u32>>) {
        let Some(coloring) = &self.coloring else {
            return (None, None);
        };
        let Content::Picture(drawing) = &self.content else {
            return (Some(Painter::new(scene, coloring, range, false)), None);
        };
        let mut painter = Painter::new(scene, coloring, range, drawing.is_solid());
        let has_one_palette = self.format == Format::Moving(Animation::Apng);
        let may_index =
            drawing.copies_cells() && (!has_one_palette || coloring.is_steady(scene.program));
        let palette = may_index.then(|| painter.take_palette(scene)).flatten();
        (Some(painter), palette)
    }

    fn pixels(
        &self,
        scene: &mut Scene,
        painter: Option<Painter>,
        range: [f64; 2],
        sink: &mut Sink,
    ) -> Result<()> {
        let colors = |scene: &mut Scene, rect: Rect| match &painter {
            Some(painter) => painter.paint(scene, rect),
            None => Ok(vec![BARE; rect.extent[0] * rect.rows()]),
        };
        if let Content::Picture(drawing) = &self.content {
            return drawing.rows(|rect| colors(scene, rect), sink);
        }
        if let Content::Hillshade(drawing) = &self.content {
            let shaded = |rect: Rect| {
                let (mut colors, top) = (colors(scene, rect)?, rect.origin[1] as usize);
                let land = Land::read(self, scene, rect, range)?;
                for (y, row) in (top..).zip(colors.chunks_mut(rect.extent[0])) {
                    for (x, color) in row.iter_mut().enumerate() {
                        *color = land.normal([x, y]).map_or(0, |normal| lit(*color, normal));
                    }
                }
                Ok(colors)
            };
            return drawing.rows(shaded, sink);
        }
        let (width, is_south_green) = (self.size()[0], self.output.target == Some(Target::Unreal));
        for band in self.bands() {
            let land = Land::read(self, scene, band, range)?;
            for y in band.along(1) {
                let row = (0..width).map(|x| {
                    let [east, north, up] = land.normal([x, y as usize]).unwrap_or([0.0, 0.0, 1.0]);
                    let green = if is_south_green { -north } else { north };
                    u32::from_be_bytes(
                        [1.0, east, green, up].map(|part| (part * 127.5 + 128.0) as u8),
                    )
                });
                sink(&row.collect::<Vec<_>>())?;
            }
        }
        Ok(())
    }
}

/// Level ground keeps its color.
fn lit(color: u32, normal: [f32; 3]) -> u32 {
    let facing: f32 = (0..3).map(|axis| normal[axis] * SUN[axis]).sum();
    let light = AMBIENT + (1.0 - AMBIENT) * facing.max(0.0) / SUN[2];
    let lit = color
        .to_be_bytes()
        .map(|part| (f32::from(part) * light + 0.5) as u8);
    color & 0xff00_0000 | u32::from_be_bytes(lit) & 0xff_ffff
}
