//! Takes a field's values from one of the host's textures.

use wgpu::{TextureSampleType, TextureUsages};

use super::{ensure_usage, extent_of};
use crate::simulation::Simulation;
use crate::{Error, Result, Size};

impl Simulation {
    /// Replaces a field's values with the first channel of a texture, a texel for each cell, in the
    /// box whose top left cell is at `origin`. Nothing leaves the device.
    ///
    /// The texture needs the usage `TEXTURE_BINDING`, and may have any format of colors or of depth
    /// alone. A value is the number that a shader reads, so `R8Unorm` gives 0 to 1 and `R8Uint` 0 to
    /// 255. It is rounded to the nearest that the field holds, and NaN is taken as 0.
    pub fn fill(
        &mut self,
        field: &str,
        origin: impl AsRef<[i64]>,
        texture: &wgpu::Texture,
    ) -> Result<()> {
        let (index, features) = (self.setup.field(field)?, self.device()?.raw.features());
        ensure_usage(texture, TextureUsages::TEXTURE_BINDING, "TEXTURE_BINDING")?;
        let sample = match texture.format().sample_type(None, Some(features)) {
            Some(whole @ (TextureSampleType::Sint | TextureSampleType::Uint)) => whole,
            Some(_) => TextureSampleType::Float { filterable: false },
            None => {
                let problem = format!(
                    "a texture of {:?} has no one first channel",
                    texture.format()
                );
                return Err(Error::Argument(problem));
            }
        };
        // A side that the grid lacks counts only if it is more than 1, for the error to show it.
        let extent = extent_of(texture);
        let used = extent.iter().rposition(|&side| side > 1).unwrap_or(0) + 1;
        let size = Size::from_sides(&extent[..used.max(self.size().sides().len())]);
        let rect = self.rect_at(origin.as_ref(), size.expect("one to three sides"))?;
        self.stir();
        let gpu = self.chosen.engine.as_gpu().ok_or_else(|| {
            let problem =
                "a texture fills only a world that is all on the `gpu` engine; use `write`";
            Error::Argument(problem.into())
        })?;
        gpu.fill(index, rect, texture, sample)
    }
}
