//! A space's initial values: its own keys, and its `.val` and `.map` files.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use crate::import::cdpp::ast::{Listing, Space, Start, index_of, tuple};
use crate::import::cdpp::operator::UNDEFINED;
use crate::import::cdpp::outline::Keys;
use crate::import::cdpp::source::{self, Place, Warnings, quoted};
use crate::import::cdpp::text;
use crate::{Error, Result};

/// The most bytes in a file of values.
const MAX_VALUES: usize = 1 << 30;

/// The values of a file of more bytes than this are not kept with the model, which every rank of a job has.
const MAX_HELD: u64 = if cfg!(test) { 64 } else { 4 << 20 };

impl Space {
    /// Gives cells that may not start at [`Start::value`], each by its place in cell order. A later value
    /// overrides an earlier one. It tells whether any was left out, as the space has been made smaller.
    pub fn each_start(&self, mut take: impl FnMut(usize, f64)) -> Result<bool> {
        let (start, mut is_cropped) = (&self.start, false);
        let mut take = |index, value: f64| match self.moved(index) {
            Some(index) => take(index, value),
            None => is_cropped |= value.to_bits() != start.value.to_bits(),
        };
        (start.cells.iter()).for_each(|&(index, value)| take(index, value));
        if let Some(Listing {
            path,
            is_map,
            digest,
        }) = &start.file
        {
            let lines = Lines(path.as_path().into());
            if lines.values(*is_map, (&start.dim, false), &mut Warnings::default(), take)?
                != *digest
            {
                let problem = "its values are not those that it had when the model was opened";
                return Err(Error::file(path, problem));
            }
        }
        Ok(is_cropped)
    }
}

/// Coordinates as those of a cell, if the space has it.
pub(super) fn within(cell: &[i64], dim: &[usize]) -> Option<Vec<usize>> {
    let inside = |(&at, &side): (&i64, &usize)| usize::try_from(at).ok().filter(|&at| at < side);
    (cell.len() == dim.len()).then(|| cell.iter().zip(dim).map(inside).collect())?
}

pub(super) fn read(
    keys: &Keys,
    space: &Space,
    folder: &Path,
    warnings: &mut Warnings,
) -> Result<Start> {
    let value = keys.number(keys.required("initialValue")?)?;
    let mut cells = rows(keys, space, warnings)?;
    let open = |key| {
        keys.first(key)
            .map(|name| {
                keys.place(name)
                    .find(folder, name)
                    .map(|it| Lines(it.into()))
            })
            .transpose()
    };
    let (shape, mut left) = ((&space.dim[..], space.wrapped), None);
    for (key, is_map) in [("initialCellsValue", false), ("initialMapValue", true)] {
        let Some(lines) = open(key)? else { continue };
        if is_map {
            (cells, left) = (Vec::new(), None);
        }
        let failed = |cause| Error::reading(&lines.0, cause);
        let is_held = lines.0.metadata().map_err(failed)?.len() <= MAX_HELD;
        let digest = lines.values(is_map, shape, warnings, |index, value| {
            cells.extend(is_held.then_some((index, value)))
        })?;
        if !is_held {
            let path = std::path::absolute(&lines.0).map_err(failed)?;
            left = Some(Listing {
                path,
                is_map,
                digest,
            });
        }
    }
    // Reversed, so that of the values of one cell the last comes first.
    cells.reverse();
    cells.sort_by_key(|(index, _)| *index);
    cells.dedup_by_key(|(index, _)| *index);
    cells.retain(|(_, own)| own.to_bits() != value.to_bits());

    let count = space.variables.len();
    let miscounted = |given| format!("there are {count} `stateVariables`, but {given} values");
    let given = keys.all("stateValues");
    let variables = match given.len() {
        0 => vec![UNDEFINED; count],
        given if given != count => {
            return Err(keys.error(keys.required("stateValues")?, miscounted(given)));
        }
        _ => given
            .iter()
            .map(|word| keys.number(word))
            .collect::<Result<_>>()?,
    };
    let mut cell_variables = BTreeMap::new();
    if let Some(file) = open("initialVariablesValue")? {
        file.assignments(shape, warnings, |index, text, place, warnings| {
            let values: Vec<_> = text
                .split_whitespace()
                .map_while(text::number)
                .take(count)
                .collect();
            if values.len() < count {
                return Err(place.error(miscounted(values.len())));
            }
            if let Some(extra) = text.split_whitespace().nth(count) {
                warnings.add(
                    place,
                    format!(
                        "{}, after the last variable's value, is ignored",
                        quoted(extra)
                    ),
                );
            }
            cell_variables.insert(index, values);
            Ok(())
        })?;
    }
    Ok(Start {
        dim: space.dim.clone(),
        value,
        cells,
        file: left,
        variables,
        cell_variables: cell_variables.into_iter().collect(),
    })
}

/// The cells of `initialRow`, and then those of `initialRowValue`.
fn rows(keys: &Keys, space: &Space, warnings: &mut Warnings) -> Result<Vec<(usize, f64)>> {
    let [height, width] = space.dim[..] else {
        let first = keys.first("initialRow").or(keys.first("initialRowValue"));
        return first.map_or(Ok(Vec::new()), |word| {
            Err(keys.error(
                word,
                "only a space with two axes has rows; use `initialCellsValue`",
            ))
        });
    };
    let start = |row: &str, length: usize| match row.parse::<usize>() {
        Ok(at) if at < height && length == width => Ok(at * width..),
        Ok(at) if at < height => Err(keys.error(
            row,
            format!("row {at} has {length} values, but the space is {width} wide"),
        )),
        _ => Err(keys.expected(format!("a row from 0 to {}", height - 1), row)),
    };
    let mut cells = Vec::new();
    for words in keys.all("initialRow").chunks(width + 1) {
        for (index, word) in start(words[0], words.len() - 1)?.zip(&words[1..]) {
            cells.push((index, keys.number(word)?));
        }
    }
    for [row, digits] in keys.pairs("initialRowValue")? {
        let values = digits
            .chars()
            .map(|digit| digit.to_digit(10).map_or(UNDEFINED, f64::from));
        cells.extend(start(row, digits.chars().count())?.zip(values));
        if let Some(odd) = digits.chars().find(|&it| !it.is_ascii_digit() && it != '?') {
            warnings.add(
                keys.place(digits),
                format!("`{odd}` is not a digit, and is taken as `?`"),
            );
        }
    }
    Ok(cells)
}

/// The value that a text starts with. The rest is dropped, and may hide a decimal comma.
fn leading_number(text: &str, place: &Place, warnings: &mut Warnings) -> Result<f64> {
    let missing = || {
        place.error(format!(
            "expected a number or `?`, but found {}",
            quoted(text)
        ))
    };
    let (number, rest) = text::leading_number(text).ok_or_else(missing)?;
    if !rest.is_empty() && !rest.trim_start().starts_with('%') {
        warnings.add(
            place,
            format!(
                "{}, after the number, is ignored",
                quoted(rest.trim_start())
            ),
        );
    }
    Ok(number)
}

/// A file of values.
struct Lines(Arc<Path>);

/// A space's sides, and whether it wraps.
type Shape<'a> = (&'a [usize], bool);

impl Lines {
    /// Gives `take` the lines that end in a newline, trimmed. It returns the place of the file's last line.
    fn whole(
        &self,
        warnings: &mut Warnings,
        mut take: impl FnMut(&Place, &str, &mut Warnings) -> Result<()>,
    ) -> Result<Place> {
        let mut place = Place::new(&self.0, 0);
        source::pieces(&self.0, MAX_VALUES, |piece| {
            for line in piece.split_inclusive('\n') {
                place.line += 1;
                if line.ends_with('\n') {
                    take(&place, line.trim(), warnings)?;
                // Old editors end a file with Ctrl-Z.
                } else if line.contains(|c: char| !c.is_whitespace() && c != '\x1a') {
                    let text =
                        "the last line has no newline after it, so it is ignored, as in CD++";
                    warnings.add(&place, text);
                }
            }
            Ok(())
        })?;
        Ok(Place::new(&self.0, place.line.max(1)))
    }

    /// Gives `take` each cell and its value, and returns a hash of them all.
    fn values(
        &self,
        is_map: bool,
        shape: Shape,
        warnings: &mut Warnings,
        mut take: impl FnMut(usize, f64),
    ) -> Result<u64> {
        let mut digest = rustc_hash::FxHasher::default();
        let take = |index, text: &str, place: &Place, warnings: &mut Warnings| {
            let value = leading_number(text, place, warnings)?;
            (index, value.to_bits()).hash(&mut digest);
            take(index, value);
            Ok(())
        };
        match is_map {
            true => self.map(shape.0.iter().product(), warnings, take),
            false => self.assignments(shape, warnings, take),
        }?;
        Ok(digest.finish())
    }

    /// Gives `take` the cell and the right side of each line `(r,c) = ...`.
    fn assignments(
        &self,
        (dim, wrapped): Shape,
        warnings: &mut Warnings,
        mut take: impl FnMut(usize, &str, &Place, &mut Warnings) -> Result<()>,
    ) -> Result<()> {
        self.whole(warnings, |place, line, warnings| {
            let Some((left, right)) = line.split_once('=') else {
                if line.starts_with('(') {
                    warnings.add(place, "the line has no `=`, and is skipped");
                }
                return Ok(());
            };
            let start = left.find('(').unwrap_or(0);
            let cell =
                text::leading_tuple(&left[start..]).filter(|(cell, _)| cell.len() == dim.len());
            let Some((cell, _)) = cell else {
                let found = quoted(left.trim());
                return Err(place.error(format!(
                    "expected a cell of a {} space before `=`, but found {found}",
                    tuple(dim)
                )));
            };
            if left.starts_with('%') {
                warnings.add(
                    place,
                    "`%` starts no comment in this kind of file, so the line counts",
                );
            }
            let outside = || format!("{} is outside the {} space", tuple(&cell), tuple(dim));
            match within(&cell, dim) {
                Some(cell) => take(index_of(&cell, dim), right.trim_start(), place, warnings)?,
                None if wrapped => return Err(place.error(outside())),
                None => warnings.add(place, format!("{}, and is skipped", outside())),
            }
            Ok(())
        })
        .map(drop)
    }

    /// Gives `take` a line for every cell.
    fn map(
        &self,
        count: usize,
        warnings: &mut Warnings,
        mut take: impl FnMut(usize, &str, &Place, &mut Warnings) -> Result<()>,
    ) -> Result<()> {
        let mut found = 0;
        let last = self.whole(warnings, |place, line, warnings| {
            if line.is_empty() {
                return Ok(());
            } else if found < count {
                take(found, line, place, warnings)?;
            } else if found == count {
                let text = format!("the space has only {count} cells, so the rest is ignored");
                warnings.add(place, text);
            }
            found += 1;
            Ok(())
        })?;
        match found < count {
            true => Err(last.error(format!(
                "the space has {count} cells, but only {found} lines have a value and end in a newline"
            ))),
            false => Ok(()),
        }
    }
}
