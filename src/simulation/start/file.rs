//! Opens a start in the format that its extension names, and gives its lines as a field's numbers.

use std::borrow::Cow;
use std::path::Path;

use super::{Content, Course, Lines, Opened, Seed};
use crate::formats::gis::{Header, ascii, tiff};
use crate::formats::pattern::Pattern;
use crate::formats::sheet::{self, Words};
use crate::formats::{heightmap, npy, png};
use crate::program::{Program, Type};
use crate::simulation::Setup;
use crate::simulation::map::Column;
use crate::{Error, Result, Size};

/// A file of numbers.
pub(in crate::simulation) struct File {
    reader: Reader,
    /// Set where the numbers are codes, to be looked up.
    pub column: Option<Column>,
}

enum Reader {
    Array(npy::Reader),
    /// An array in the order of CD++: rows, columns, and then planes.
    Planes(npy::Reader),
    Picture(png::Reader),
    Heights(heightmap::Exr),
    Levels(heightmap::Raw),
    Sheet(sheet::Grid),
    Tiff(tiff::Reader),
    Ascii(ascii::Reader),
}

/// The words that stand for values of this type.
pub(in crate::simulation) fn words(ty: &Type) -> Vec<(String, f64)> {
    match ty {
        Type::Bool => {
            let words = [("true", 1.0), ("false", 0.0), ("yes", 1.0), ("no", 0.0)];
            words.map(|(word, number)| (word.into(), number)).into()
        }
        Type::Enum { variants, .. } => variants.iter().cloned().zip((0..).map(f64::from)).collect(),
        Type::Double => vec![("?".into(), f64::NAN)],
        _ => Vec::new(),
    }
}

impl File {
    pub fn open(path: &Path, program: &Program, words: &Words) -> Result<Opened<'static>> {
        let opened = |size, content| Opened {
            path: Some(path.into()),
            size,
            content,
        };
        let flat = |[width, height]: [usize; 2]| match (program.domain.size.sides(), height) {
            ([_], 1) => Size::from([width]),
            _ => Size::from([width, height]),
        };
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let extension = match extension.to_str().unwrap_or_default() {
            // ArcGIS offers this extension for its ASCII grids.
            "txt" if ascii::has_header(path)? => "asc",
            other => other,
        };
        let (size, reader) = match extension {
            _ if Pattern::is_named(path) => {
                let pattern = Pattern::open(path)?;
                let (size, pattern) = (flat(pattern.extent()), Cow::Owned(pattern));
                let seed = Seed {
                    pattern,
                    home: None,
                };
                return Ok(opened(size, Content::Pattern(seed.into())));
            }
            "npy"
                if program.fields[0].ty == Type::Double && program.domain.size.last_axis() == 2 =>
            {
                let array = npy::Reader::open_planes(path)?;
                let [planes, columns, rows] = array.size.extent();
                ([columns, rows, planes].into(), Reader::Planes(array))
            }
            "npy" => npy::Reader::open(path).map(|it| (it.size, Reader::Array(it)))?,
            "png" | "jpg" | "jpeg" | "bmp" | "tga" | "webp" | "qoi" | "pbm" | "pgm" | "ppm"
            | "pam" | "pnm" => {
                png::Reader::open(path).map(|it| (flat(it.extent()), Reader::Picture(it)))?
            }
            "r16" | "raw" => {
                heightmap::Raw::open(path).map(|it| (flat(it.extent), Reader::Levels(it)))?
            }
            "exr" => {
                heightmap::Exr::open(path).map(|it| (flat(it.extent()), Reader::Heights(it)))?
            }
            "csv" | "tsv" | "txt" => {
                sheet::Grid::open(path, words).map(|it| (flat(it.extent()), Reader::Sheet(it)))?
            }
            "tif" | "tiff" => {
                tiff::Reader::open(path).map(|it| (flat(it.header.extent), Reader::Tiff(it)))?
            }
            "asc" => {
                ascii::Reader::open(path).map(|it| (flat(it.header.extent), Reader::Ascii(it)))?
            }
            "geojson" | "json" => {
                let problem = "shapes are burned into a field, with --burn FIELD=FILE:VALUE";
                return Err(Error::file(path, problem));
            }
            _ => {
                let problem = "the extension picks the format, and must be .png, .npy, .rle, .mc, \
                     .mcl, .lif, .cells, .csv, .tif, .asc, .r16, .exr, .jpg, .bmp, .tga, .webp, \
                     .qoi or .pgm";
                return Err(Error::file(path, problem));
            }
        };
        let column = None;
        Ok(opened(size, Content::File(Self { reader, column }.into())))
    }

    pub fn header(&self) -> Option<&Header> {
        match &self.reader {
            Reader::Tiff(reader) => Some(&reader.header),
            Reader::Ascii(reader) => Some(&reader.header),
            _ => None,
        }
    }

    pub(super) fn course(&self) -> Course {
        let (along, slowest) = match &self.reader {
            Reader::Array(array) if array.transposed => (array.size.sides().len() - 1, 0),
            Reader::Planes(array) if array.transposed => (1, 2),
            Reader::Planes(_) => (2, 1),
            _ => return Course::ROWS,
        };
        Course { along, slowest }
    }

    /// Whether NaN in its lines is nodata, and not a mistake.
    pub(super) fn has_nodata(&self) -> bool {
        let is_solid = matches!(&self.reader, Reader::Array(it) if it.size.sides().len() == 3);
        let is_sheet = matches!(self.reader, Reader::Sheet(_));
        is_sheet || self.header().is_some() || (self.column.is_some() && !is_solid)
    }

    pub(super) fn lines(
        self,
        setup: &Setup,
        field: usize,
        visit: &mut Lines,
        note: &mut dyn FnMut(String),
    ) -> Result<()> {
        let Some(mut column) = self.column else {
            return self.reader.lines(setup, Some(field), visit, note);
        };
        let mut look_up = |start, codes: &[f64]| visit(start, column.look_up(codes));
        self.reader.lines(setup, None, &mut look_up, &mut |_| {})?;
        column.finish()
    }
}

impl Reader {
    /// With no field, the numbers are codes.
    fn lines(
        self,
        setup: &Setup,
        field: Option<usize>,
        visit: &mut Lines,
        note: &mut dyn FnMut(String),
    ) -> Result<()> {
        let mut rows = |y, row: &[f64]| visit([0, y, 0], row);
        match self {
            Self::Array(array) => array.lines(visit),
            Self::Planes(array) => array.lines(|[z, x, y], line| visit([x, y, z], line)),
            Self::Heights(heights) => heights.rows(&mut rows),
            Self::Levels(levels) => levels.rows(&mut rows),
            Self::Tiff(raster) => raster.rows(&mut rows),
            Self::Ascii(raster) => raster.rows(&mut rows),
            Self::Sheet(sheet) => {
                sheet.notes.iter().cloned().for_each(note);
                sheet.rows(&mut rows)
            }
            Self::Picture(picture) => {
                let declared = field.map(|index| &setup.program.fields[index]);
                let wanted = match declared.map(|it| &it.ty) {
                    Some(Type::Bool) => png::Wanted::Bool,
                    Some(Type::Fixed | Type::Float) => png::Wanted::Real,
                    _ => png::Wanted::Whole,
                };
                let legend = field.map(|index| crate::simulation::picture::legend(setup, index));
                let guess = picture.rows(wanted, &legend.unwrap_or_default(), rows)?;
                if let Some((guess, name)) = guess.zip(declared.map(|it| &it.name)) {
                    note(format!(
                        "its colors are read into `{name}` as {guess}; to keep a field's \
                         values, write it as {name}=FILE.png or as .npy"
                    ));
                }
                Ok(())
            }
        }
    }
}
