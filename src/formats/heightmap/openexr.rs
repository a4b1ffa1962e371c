//! OpenEXR files of real heights.

use std::io::{self, Cursor, Write};
use std::path::Path;

use exr::prelude::{
    Encoding, Image, MetaData, ReadChannels, ReadLayers, ReadSpecificChannel, SpecificChannels,
    Vec2, WritableImage,
};

use crate::formats::atomic::AtomicFile;
use crate::formats::open;
use crate::grid::ensure_memory;
use crate::{Error, Grid, Result};

/// Writes each height as red, green and blue alike, since Godot takes neither gray nor alpha.
pub(crate) fn write(path: &Path, [width, height]: [usize; 2], heights: &[f32]) -> Result<()> {
    let channels = SpecificChannels::rgb(|Vec2(x, y): Vec2<usize>| {
        let value = heights[y * width + x];
        (value, value, value)
    });
    let image = Image::from_encoded_channels((width, height), Encoding::SMALL_LOSSLESS, channels);
    // The encoder goes back to fill in a table, which a file being replaced does not allow.
    let mut bytes = Cursor::new(Vec::new());
    let encoded = image.write().non_parallel().to_buffered(&mut bytes);
    encoded.map_err(|cause| Error::writing(path, io::Error::other(cause)))?;
    AtomicFile::holding(path, |file| file.write_all(bytes.get_ref()))?.commit()
}

/// Reads the gray or red channel, or else the only one.
pub(crate) fn read(path: &Path) -> Result<Grid<f32>> {
    let broken = |cause| Error::file(path, format!("cannot be read as a whole EXR file: {cause}"));
    let meta = MetaData::read_from_buffered(open(path)?, false).map_err(broken)?;
    let [header] = &meta.headers[..] else {
        return Err(Error::file(
            path,
            "a heightmap has one layer, and this has several",
        ));
    };
    let names = header.channels.list.iter().map(|it| it.name.to_string());
    let names: Vec<_> = names.collect();
    let only = names.first().filter(|_| names.len() == 1);
    let known = names.iter().find(|name| ["Y", "R"].contains(&&name[..]));
    let Some(name) = known.or(only) else {
        let names = names.join(", ");
        let problem = format!("heights are in a channel R or Y, and this has {names}");
        return Err(Error::file(path, problem));
    };
    let Vec2(width, height) = header.layer_size;
    let bytes = (width as u64 * height as u64).saturating_mul(4);
    let what = format!("{}: a heightmap of {width}x{height}", path.display());
    ensure_memory(bytes, &what)?;
    let image = exr::prelude::read()
        .no_deep_data()
        .largest_resolution_level()
        .specific_channels()
        .required(&name[..])
        .collect_pixels(
            // Zeros take no memory until they are written, so a file that is cut short costs little.
            move |_, _| vec![0.0; width * height],
            move |heights: &mut Vec<f32>, Vec2(x, y), (value,): (f32,)| {
                heights[y * width + x] = value
            },
        )
        .first_valid_layer()
        .all_attributes()
        .non_parallel()
        .from_buffered(open(path)?)
        .map_err(broken)?;
    Grid::new([width, height], image.layer_data.channel_data.pixels)
}
