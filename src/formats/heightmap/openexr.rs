//! OpenEXR files of real heights, read and written a strip of rows at a time.

use std::fs::File;
use std::io::{self, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use exr::block::chunk::Chunk;
use exr::block::lines::LineRef;
use exr::block::writer::ChunksWriter;
use exr::block::{UncompressedBlock, enumerate_ordered_header_block_indices};
use exr::io::PeekRead;
use exr::meta::BlockDescription;
use exr::meta::header::Header;
use exr::prelude::{
    ChannelDescription, Compression, LayerAttributes, LineOrder, MetaData, SampleType, Vec2, f16,
};

use crate::formats::atomic::AtomicFile;
use crate::formats::{Rows, open};
use crate::grid::ensure_memory;
use crate::{Error, Result};

/// Writes the rows of floats' bits that `rows` gives to its argument, from the top. Each height is red, green
/// and blue alike, since Godot takes neither gray nor alpha.
pub(crate) fn write(
    path: &Path,
    [width, height]: [usize; 2],
    rows: impl FnOnce(&mut dyn FnMut(&[u32]) -> Result<()>) -> Result<()>,
) -> Result<()> {
    let failed = |cause| match cause {
        exr::error::Error::Io(cause) => Error::writing(path, cause),
        other => Error::writing(path, io::Error::other(other)),
    };
    let channels = ["B", "G", "R"].map(|name| ChannelDescription::named(name, SampleType::F32));
    let header = Header::new("".into(), (width, height), channels.into_iter().collect())
        .with_attributes(LayerAttributes::default())
        .with_encoding(
            Compression::ZIP16,
            BlockDescription::ScanLines,
            LineOrder::Increasing,
        );
    let (mut file, mut outcome) = (AtomicFile::create(path)?, Ok(()));
    let written = exr::block::write(&mut file, vec![header].into(), true, |meta, out| {
        let mut strips = enumerate_ordered_header_block_indices(&meta.headers).peekable();
        let mut data = Vec::new();
        outcome = rows(&mut |row| {
            (0..3).for_each(|_| data.extend_from_slice(bytemuck::cast_slice(row)));
            let Some((number, index)) =
                strips.next_if(|it| 12 * it.1.pixel_size.area() == data.len())
            else {
                return Ok(());
            };
            let data = std::mem::take(&mut data);
            let chunk = UncompressedBlock { index, data }.compress_to_chunk(&meta.headers);
            chunk
                .and_then(|it| out.write_chunk(number, it))
                .map_err(failed)
        });
        Ok(())
    });
    outcome.and(written.map_err(failed))?;
    file.commit()
}

/// A file whose header has been read. Its heights are the gray or red channel, or else the only one.
pub(crate) struct Exr {
    path: PathBuf,
    file: BufReader<File>,
    meta: Box<MetaData>,
    channel: usize,
    /// Where each block is in the file, in the order of rows.
    offsets: Vec<u64>,
}

fn broken(path: &Path, cause: exr::error::Error) -> Error {
    Error::file(path, format!("cannot be read as a whole EXR file: {cause}"))
}

impl Exr {
    pub fn open(path: &Path) -> Result<Self> {
        let (mut file, broken) = (open(path)?, |cause| broken(path, cause));
        let meta = MetaData::read_from_buffered(&mut file, false).map_err(broken)?;
        let [header] = &meta.headers[..] else {
            return Err(Error::file(
                path,
                "a heightmap has one layer, and this has several",
            ));
        };
        let names = Vec::from_iter(header.channels.list.iter().map(|it| it.name.to_string()));
        let known = names
            .iter()
            .position(|name| ["Y", "R"].contains(&&name[..]));
        let Some(channel) = known.or((names.len() == 1).then_some(0)) else {
            let names = names.join(", ");
            let problem = format!("heights are in a channel R or Y, and this has {names}");
            return Err(Error::file(path, problem));
        };
        MetaData::validate(&meta.headers, false).map_err(broken)?;
        let Vec2(width, height) = header.layer_size;
        let strip = width as u64 * header.max_block_pixel_size().height().min(height) as u64;
        let bytes = strip.saturating_mul(8 + 2 * header.channels.bytes_per_pixel as u64);
        ensure_memory(
            bytes,
            &format!("{}: a heightmap of {width}x{height}", path.display()),
        )?;
        let tables = MetaData::read_offset_tables(&mut PeekRead::new(&mut file), &meta.headers);
        Ok(Self {
            path: path.into(),
            offsets: tables.map_err(broken)?.concat(),
            meta: meta.into(),
            file,
            channel,
        })
    }

    pub fn extent(&self) -> [usize; 2] {
        let Vec2(width, height) = self.meta.headers[0].layer_size;
        [width, height]
    }

    pub fn rows(mut self, visit: &mut Rows) -> Result<()> {
        let ([width, height], header) = (self.extent(), &self.meta.headers[0]);
        let kind = header.channels.list[self.channel].sample_type;
        let broken = |cause| broken(&self.path, cause);
        let (mut strip, mut next) = (Vec::new(), Vec2(0, 0));
        for &offset in &self.offsets {
            // Smaller copies of the picture may follow.
            if next.y() == height {
                break;
            }
            self.file
                .seek(SeekFrom::Start(offset))
                .map_err(|it| broken(it.into()))?;
            let chunk = Chunk::read(&mut self.file, &self.meta).map_err(broken)?;
            let block =
                UncompressedBlock::decompress_chunk(chunk, &self.meta, false).map_err(broken)?;
            let (Vec2(across, down), index) = (block.index.pixel_size, block.index);
            if (index.pixel_position, index.level) != (next, Vec2(0, 0)) {
                break;
            }
            strip.resize(width * down, 0.0);
            let lines = block
                .lines(&header.channels)
                .filter(|it| it.location.channel == self.channel);
            for (line, row) in lines.zip(strip.chunks_mut(width)) {
                row[next.x()..][..across].copy_from_slice(&numbers(line, kind).map_err(broken)?);
            }
            next.0 += across;
            if next.x() == width {
                (next.y()..)
                    .zip(strip.chunks(width))
                    .try_for_each(|(y, row)| visit(y, row))?;
                next = Vec2(0, next.y() + down);
            }
        }
        match next.y() {
            row if row == height => Ok(()),
            row => Err(broken(exr::error::Error::Invalid(
                format!("blocks at row {row}").into(),
            ))),
        }
    }
}

fn numbers(line: LineRef, kind: SampleType) -> exr::error::Result<Vec<f64>> {
    match kind {
        SampleType::F16 => line.read_samples().map(|it| it.map(f16::to_f64)).collect(),
        SampleType::F32 => line
            .read_samples::<f32>()
            .map(|it| it.map(f64::from))
            .collect(),
        SampleType::U32 => line
            .read_samples::<u32>()
            .map(|it| it.map(f64::from))
            .collect(),
    }
}

#[cfg(test)]
mod tests {
    use exr::prelude::{Blocks, Encoding, Image, SpecificChannels, WritableImage};

    use super::*;

    #[test]
    fn rows_come_from_the_top_however_the_blocks_are_laid_out() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.exr");
        let row = |y: usize| (0..37).map(move |x| (100 * y + x) as f32);
        let assert_read = || {
            let mut rows = Vec::new();
            let mut keep = |y, row: &[f64]| {
                rows.push((y, row.to_vec()));
                Ok(())
            };
            Exr::open(&path).unwrap().rows(&mut keep).unwrap();
            assert_eq!(
                rows,
                Vec::from_iter((0..50).map(|y| (y, row(y).map(f64::from).collect())))
            );
        };
        for blocks in [Blocks::ScanLines, Blocks::Tiles(Vec2(16, 7))] {
            for line_order in [LineOrder::Increasing, LineOrder::Decreasing] {
                let channels = SpecificChannels::rgb(|Vec2(x, y): Vec2<usize>| {
                    ((100 * y + x) as f32, f16::ONE, 2u32)
                });
                let encoding = Encoding {
                    compression: Compression::PIZ,
                    blocks,
                    line_order,
                };
                Image::from_encoded_channels((37, 50), encoding, channels)
                    .write()
                    .to_file(&path)
                    .unwrap();
                assert_read();
            }
        }
        let bits = |y| Vec::from_iter(row(y).map(f32::to_bits));
        write(&path, [37, 50], |sink| {
            (0..50).try_for_each(|y| sink(&bits(y)))
        })
        .unwrap();
        assert_read();
    }
}
