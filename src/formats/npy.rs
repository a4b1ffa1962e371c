//! NumPy's `.npy` arrays. `npyz` reads and writes the header; the values stream past in lines.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use crate::grid::{Size, ensure_memory};
use crate::{Error, Result};

/// The types that we write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Element {
    Bool,
    U8,
    I32,
    F32,
    F64,
}

impl Element {
    /// `shape` is NumPy's, with the fastest axis last.
    pub fn write_header(self, out: impl Write, shape: &[usize]) -> io::Result<()> {
        let code = match self {
            Self::Bool => "|b1",
            Self::U8 => "|u1",
            Self::I32 => "<i4",
            Self::F32 => "<f4",
            Self::F64 => "<f8",
        };
        let dtype = DType::new_scalar(code.parse().map_err(io::Error::other)?);
        let shape: Vec<_> = shape.iter().map(|&side| side as u64).collect();
        let options = WriteOptions::new_header_only().dtype(dtype).shape(&shape);
        options.writer(out).write_header_only().map(drop)
    }

    pub fn bytes(self, numbers: impl Iterator<Item = f64>) -> Vec<u8> {
        match self {
            Self::Bool | Self::U8 => numbers.map(|x| x as u8).collect(),
            Self::I32 => numbers.flat_map(|x| (x as i32).to_le_bytes()).collect(),
            Self::F32 => numbers.flat_map(|x| (x as f32).to_le_bytes()).collect(),
            Self::F64 => numbers.flat_map(f64::to_le_bytes).collect(),
        }
    }
}

/// An array whose header has been read, and whose values are all there.
pub(crate) struct Reader {
    path: PathBuf,
    file: BufReader<File>,
    /// Width first, which is the reverse of NumPy's shape.
    pub size: Size,
    /// Whether the file is in Fortran's order, with its lines along our last axis.
    pub transposed: bool,
    /// Where its values start in the file.
    #[cfg_attr(not(feature = "mpi"), allow(dead_code))]
    start: u64,
    item_bytes: usize,
    big_endian: bool,
    /// From an item's bits, in the low end of the word.
    number: fn(u64) -> f64,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_as(path, |shape, _| Ok(shape.into()))
    }

    /// Opens an array as one of three axes, of which the last is all that follow its first two.
    pub fn open_planes(path: &Path) -> Result<Self> {
        Self::open_as(path, |shape, order| match shape {
            [_, _, _, _, ..] if order == Order::Fortran => {
                Err("an array of four axes or more must be in C's order")
            }
            [rows, columns, rest @ ..] => Ok(vec![*rows, *columns, rest.iter().product()]),
            _ => Err("it has no rows and columns"),
        })
    }

    fn open_as(
        path: &Path,
        reshape: fn(&[u64], Order) -> Result<Vec<u64>, &'static str>,
    ) -> Result<Self> {
        let mut file = super::open(path)?;
        let failed = |cause| Error::reading(path, cause);
        check_header(file.fill_buf().map_err(failed)?).map_err(|why| Error::file(path, why))?;
        let header = NpyHeader::from_reader(&mut file)
            .map_err(|_| Error::file(path, "the header of this .npy file is damaged"))?;

        let dtype = header.dtype();
        let not_numbers = || {
            let problem = format!(
                "it holds {}, and not bools, integers or floats",
                dtype.descr()
            );
            Error::file(path, problem)
        };
        let DType::Plain(item) = &dtype else {
            return Err(not_numbers());
        };
        let item_bytes = item.size_field();
        let number = converter(item.type_char(), item_bytes).ok_or_else(not_numbers)?;

        let shape =
            reshape(header.shape(), header.order()).map_err(|why| Error::file(path, why))?;
        let sides: Vec<_> = shape.iter().rev().map(|&side| side as usize).collect();
        let size = Size::from_sides(&sides).filter(|size| size.cells() > 0);
        let size = size.ok_or_else(|| {
            let problem = format!("its shape is {shape:?}, but a grid has 1 to 3 axes, none empty");
            Error::file(path, problem)
        })?;
        let length = file.get_ref().metadata().map_err(failed)?.len();
        let start = file.stream_position().map_err(failed)?;
        let held = length.saturating_sub(start) / item_bytes;
        if held < size.cells() {
            let cells = size.cells();
            let problem = format!("the file is cut short: it holds {held} of {cells} values");
            return Err(Error::file(path, problem));
        }
        Ok(Self {
            path: path.into(),
            file,
            size,
            start,
            transposed: header.order() == Order::Fortran && sides.len() > 1,
            item_bytes: item_bytes as usize,
            big_endian: item.endianness() == Endianness::Big,
            number,
        })
    }

    #[inline]
    fn item(&self, bytes: &[u8]) -> f64 {
        let push = |bits, byte: &u8| bits << 8 | u64::from(*byte);
        (self.number)(match self.big_endian {
            true => bytes.iter().fold(0, push),
            false => bytes.iter().rfold(0, push),
        })
    }

    /// The values of a box that is one layer thick, and no others. Its axes are the file's, fastest first, and
    /// the file has these sides along them.
    #[cfg(feature = "mpi")]
    pub fn read(&mut self, sides: [usize; 3], rect: crate::grid::Rect) -> Result<Vec<f64>> {
        let ([left, top, z], [columns, rows, _]) = (rect.origin.map(|it| it as usize), rect.extent);
        let (mut bytes, mut numbers) = (vec![0; columns * self.item_bytes], Vec::new());
        for y in top..top + rows {
            let first = (z * sides[1] + y) * sides[0] + left;
            let place = io::SeekFrom::Start(self.start + (first * self.item_bytes) as u64);
            let file = self.file.get_mut();
            let read = file.seek(place).and_then(|_| file.read_exact(&mut bytes));
            read.map_err(|cause| Error::reading(&self.path, cause))?;
            numbers.extend(bytes.chunks(self.item_bytes).map(|it| self.item(it)));
        }
        Ok(numbers)
    }

    /// Gives each line of the file in turn, with the position of its first cell.
    pub fn lines(mut self, mut visit: impl FnMut([usize; 3], &[f64]) -> Result<()>) -> Result<()> {
        let [width, height, _] = self.size.extent();
        let sides = self.size.sides();
        let length = sides[if self.transposed { sides.len() - 1 } else { 0 }];
        ensure_memory(length as u64 * 16, "a row of the array")?;
        let (mut bytes, mut numbers) = (vec![0; length * self.item_bytes], vec![0.0; length]);
        for line in 0..self.size.cells() as usize / length {
            let read = self.file.read_exact(&mut bytes);
            read.map_err(|cause| Error::reading(&self.path, cause))?;
            for (number, item) in numbers.iter_mut().zip(bytes.chunks(self.item_bytes)) {
                *number = self.item(item);
            }
            let start = match (self.transposed, sides.len()) {
                (false, _) => [0, line % height, line / height],
                (true, 2) => [line % width, 0, 0],
                (true, _) => [line / height, line % height, 0],
            };
            visit(start, &numbers)?;
        }
        Ok(())
    }
}

/// `npyz` parses by backtracking and multiplies sides unchecked, so it gets only a plain header.
fn check_header(start: &[u8]) -> Result<(), &'static str> {
    let (length, rest) = match start.strip_prefix(b"\x93NUMPY") {
        Some([1, _, a, b, rest @ ..]) => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        Some([_, _, a, b, c, d, rest @ ..]) => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return Err("this is not a .npy file, as `numpy.save` writes"),
    };
    let header = rest.get(..length as usize);
    let header = String::from_utf8_lossy(header.ok_or("the file is cut short in its header")?);
    if header.matches(['(', '[', '{']).count() > 2 || header.trim_end().len() > 256 {
        return Err("it holds records, and not bools, integers or floats");
    }
    let shape = header.split(['(', ')']).nth(1).unwrap_or("");
    let sides = shape
        .split(',')
        .filter_map(|side| side.trim().parse::<f64>().ok());
    if sides.map(|side| side.max(1.0)).product::<f64>() > 1e18 {
        return Err("its shape is larger than any file");
    }
    Ok(())
}

fn converter(kind: TypeChar, bytes: u64) -> Option<fn(u64) -> f64> {
    Some(match (kind, bytes) {
        (TypeChar::Bool, 1) => |bits| f64::from(bits != 0),
        (TypeChar::Uint, 1 | 2 | 4 | 8) => |bits| bits as f64,
        (TypeChar::Int, 1) => |bits| f64::from(bits as i8),
        (TypeChar::Int, 2) => |bits| f64::from(bits as i16),
        (TypeChar::Int, 4) => |bits| f64::from(bits as i32),
        (TypeChar::Int, 8) => |bits| bits as i64 as f64,
        (TypeChar::Float, 2) => |bits| half::f16::from_bits(bits as u16).to_f64(),
        (TypeChar::Float, 4) => |bits| f32::from_bits(bits as u32).into(),
        (TypeChar::Float, 8) => f64::from_bits,
        _ => return None,
    })
}
