//! Reads the plain formats of two states: Life 1.05 and 1.06, and `.cells`.

use super::Draft;
use super::text::Text;
use crate::Result;

/// Life 1.05: pictures, each at the place that a `#P` line gives.
pub(super) fn read_blocks(text: &mut Text, draft: &mut Draft) -> Result<()> {
    let mut corner = [0; 2];
    read_life(text, draft, |line, number, draft| {
        match line.strip_prefix("#P").or(line.strip_prefix("#p")) {
            Some("") => corner = [0; 2],
            Some(rest) => {
                corner = coordinates(rest).ok_or("a place should read like `#P -3 12`")?;
            }
            None if line.starts_with('#') => {}
            None => {
                draw(line, corner, number, draft)?;
                corner[1] = corner[1].saturating_add(1);
            }
        }
        Ok(())
    })
}

/// Life 1.06: the coordinates of a live cell on each line.
pub(super) fn read_coordinates(text: &mut Text, draft: &mut Draft) -> Result<()> {
    read_life(text, draft, |line, number, draft| {
        if line.starts_with('#') {
            return Ok(());
        }
        let cell = coordinates(line).ok_or("a cell should read like `-3 12`")?;
        draft.fill(cell, 1, 1, number)
    })
}

/// Gives `take` the lines that are not blank, a rule, or a title before the first `#`.
fn read_life(
    text: &mut Text,
    draft: &mut Draft,
    mut take: impl FnMut(&str, usize, &mut Draft) -> Result<(), String>,
) -> Result<()> {
    let mut has_begun = false;
    text.lines(|line, number| {
        has_begun |= line.starts_with('#');
        match line.split_once(char::is_whitespace) {
            _ if line.is_empty() || !has_begun => {}
            Some(("#R" | "#r", rule)) => draft.rule = Some(rule.trim().to_owned()),
            _ if line.eq_ignore_ascii_case("#N") => draft.rule = Some("B3/S23".into()),
            _ => take(line, number, draft)?,
        }
        Ok(())
    })
}

/// `.cells`: one picture, in which a blank line is a row, and comments that start with `!`.
pub(super) fn read_plain(text: &mut Text, draft: &mut Draft) -> Result<()> {
    let (mut y, mut claimed) = (0, [0; 2]);
    text.lines(|line, number| {
        if !line.starts_with(['!', '#']) && (y > 0 || !line.is_empty()) {
            let width = draw(line, [0, y], number, draft)?;
            y += 1;
            if width > 0 {
                claimed = [claimed[0].max(width), y as usize];
            }
        }
        Ok(())
    })?;
    if y == 0 {
        return Err(text.error("there is no pattern in this file"));
    }
    draft.claimed = Some(claimed);
    Ok(())
}

fn coordinates(text: &str) -> Option<[i64; 2]> {
    let words = text.split(|c: char| c.is_whitespace() || ",;".contains(c));
    let numbers = words.filter(|word| !word.is_empty()).map(str::parse);
    numbers.collect::<Result<Vec<_>, _>>().ok()?.try_into().ok()
}

/// Adds a row of a picture, and gives its width.
fn draw(row: &str, [left, y]: [i64; 2], line: usize, draft: &mut Draft) -> Result<usize, String> {
    let mut x = 0;
    for run in row.as_bytes().chunk_by(|a, b| a == b) {
        let state = match run[0] {
            b'.' => 0,
            b'*' | b'O' | b'o' => 1,
            other => {
                let shown = other.escape_ascii();
                return Err(format!(
                    "`{shown}` is not part of a pattern: expected . for a dead cell, and * or O for \
                     a live one"
                ));
            }
        };
        let at = [left.saturating_add(x as i64), y];
        draft.fill(at, run.len() as i64, state, line)?;
        x += run.len();
    }
    Ok(x)
}
