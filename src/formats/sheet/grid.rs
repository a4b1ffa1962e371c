//! Finds the block of cells in a sheet, among its titles, headers and labels.

use std::ops::Range;
use std::path::Path;

use csv::StringRecord;

use super::{Sheet, Words};
use crate::formats::Rows;
use crate::formats::gis::quoted;
use crate::{Error, Result};

/// A sheet, and the part of it that is cells.
pub(crate) struct Grid {
    sheet: Sheet,
    words: Box<Words>,
    /// Counted without blank rows.
    rows: Range<usize>,
    columns: Range<usize>,
    /// What was left out, or perhaps should have been.
    pub notes: Vec<String>,
}

/// What a row has.
#[derive(PartialEq)]
struct Outline {
    filled: Range<usize>,
    values: usize,
    starts_with_text: bool,
}

impl Grid {
    pub fn open(path: &Path, words: &Words) -> Result<Self> {
        let sheet = Sheet::open(path, words)?;
        let value = |cell: &str| sheet.value(cell, words);
        let outline = |row: StringRecord| {
            let mut filled = (0..row.len()).filter(|&at| !row[at].is_empty());
            let first = filled.next().unwrap_or(0);
            Outline {
                filled: first..filled.next_back().unwrap_or(first) + 1,
                values: row.iter().filter_map(value).count(),
                starts_with_text: value(&row[first]).is_none(),
            }
        };
        // Rows that are alike have one outline, so that a tall sheet takes no memory.
        let (mut all, mut starts, mut count) = (Vec::new(), Vec::new(), 0);
        for row in sheet.rows()? {
            let outline = outline(row?);
            if all.last() != Some(&outline) {
                all.push(outline);
                starts.push(count);
            }
            count += 1;
        }
        starts.push(count);
        let widest = all.iter().map(|it| it.values).max().unwrap_or(0);
        let is_cells =
            |it: &Outline| it.values > 0 && !(it.starts_with_text && 2 * it.values + 1 < widest);
        let (Some(first), Some(last)) = (
            all.iter().position(is_cells),
            all.iter().rposition(is_cells),
        ) else {
            let names: String = words.iter().map(|it| format!(" or `{}`", it.0)).collect();
            let problem = format!("it has no cells: nothing in it is a number{names}");
            return Err(Error::file(path, problem));
        };
        let (above, block) = (all[..first].last(), &all[first..=last]);
        let (mut top, end) = (starts[first], starts[last + 1]);
        let left = (block.iter()).fold(usize::MAX, |x, it| x.min(it.filled.start));
        let right = (block.iter()).fold(0, |x, it| x.max(it.filled.end));

        let cells_of = |index: usize| -> Result<Vec<String>> {
            let row = sheet.rows()?.nth(index).transpose()?.unwrap_or_default();
            Ok(row.iter().skip(left).map(str::to_lowercase).collect())
        };
        let cells = cells_of(top)?;
        let numbers: Vec<_> = cells.iter().filter_map(|it| value(it)).collect();
        let step = numbers.get(1).map_or(0.0, |second| second - numbers[0]);
        let is_step = |pair: &[f64]| (pair[1] - pair[0] - step).abs() < 1e-3 * step.abs();
        let is_ruler = step != 0.0 && numbers.windows(2).all(is_step) && top + 1 < end;
        let mut has_labels = block.iter().all(|it| it.starts_with_text);
        let mut notes = Vec::new();
        if is_ruler && !has_labels && numbers.len() + 1 == right - left {
            // Numbered columns, with no number in the corner.
            has_labels = cells
                .first()
                .is_some_and(|it| it.is_empty() || (value(it).is_none() && numbers.len() > 2));
            top += usize::from(has_labels);
        } else if above.is_some_and(|it| it.filled.end == right) {
            let names = cells_of(top - 1)?;
            if names.len() == 3 && names[..2] == ["x", "y"] {
                let fix = format!("`gdal_translate {} grid.tif`", quoted(path));
                let problem = format!("it lists points, and not a grid; make one with {fix}");
                return Err(Error::file(path, problem));
            }
            has_labels |= right - left > 1
                && names
                    .first()
                    .is_some_and(|it| ["", "y", "row", "id", "index"].contains(&&it[..]));
        } else if is_ruler && step == 1.0 && numbers[0] == 0.0 && numbers.len() > 3 {
            notes
                .push("its first row counts from 0 as a header might, but is read as cells".into());
        }
        let (rows, columns) = (top..end, left + usize::from(has_labels)..right);
        let (width, height, others) = (columns.len(), rows.len(), count - rows.len());
        let skipped = match (others, has_labels) {
            (0, false) => None,
            (0, true) => Some("a column of labels".into()),
            (_, false) => Some(format!("{others} of its rows")),
            (_, true) => Some(format!("{others} of its rows, and a column of labels")),
        };
        notes.extend(
            skipped.map(|it: String| format!("it has {width}x{height} cells, without {it}")),
        );
        Ok(Self {
            sheet,
            words: words.into(),
            rows,
            columns,
            notes,
        })
    }

    pub fn extent(&self) -> [usize; 2] {
        [self.columns.len(), self.rows.len()]
    }

    pub fn rows(&self, visit: &mut Rows) -> Result<()> {
        let mut rows = self.sheet.rows()?.skip(self.rows.start);
        for y in 0..self.rows.len() {
            let shrunk = || Error::file(&self.sheet.path, "it changed while it was being read");
            let row = rows.next().ok_or_else(shrunk)??;
            let numbers = self.columns.clone().map(|column| {
                let cell = row.get(column).unwrap_or_default();
                let value = self.sheet.value(cell, &self.words);
                value.ok_or_else(|| {
                    self.sheet
                        .refuse(&row, column, unreadable(cell, &self.words))
                })
            });
            visit(y, &numbers.collect::<Result<Vec<_>>>()?)?;
        }
        Ok(())
    }
}

/// Says why a cell has no value.
pub(crate) fn unreadable(cell: &str, words: &Words) -> String {
    let names: Vec<_> = words.iter().map(|(word, _)| &word[..]).collect();
    let shown: String = cell.escape_debug().take(40).collect();
    match (cell, &names[..]) {
        ("", _) => "the cell is empty; give it a value, or NA for outside the world".into(),
        (_, []) => format!("`{shown}` is not a number"),
        _ => format!("`{shown}` is not a number, or one of {}", names.join(", ")),
    }
}
