//! Reads run-length encoding, as real files have it. MCell's cells are in a dialect of it.

use super::cells::FAR;
use super::text::{Piece, Text};
use super::{Anchor, Draft};
use crate::Result;

/// The states that the letters `A` to `X` stand for; a small letter before one adds a multiple.
const LETTERS: u32 = 24;

/// Where runs have got to.
pub(super) struct Runs {
    /// The small letter that adds [`LETTERS`] once.
    first_prefix: u8,
    count: Option<i64>,
    prefix: Option<u8>,
    at: [i64; 2],
    /// A bit for each ASCII character that has stood for a state.
    seen: u128,
    pub has_ended: bool,
}

impl Runs {
    pub fn new(first_prefix: u8) -> Self {
        Self {
            first_prefix,
            count: None,
            prefix: None,
            at: [0; 2],
            seen: 0,
            has_ended: false,
        }
    }

    pub fn take(&mut self, text: &[u8], line: usize, draft: &mut Draft) -> Result<(), String> {
        let prefixes = self.first_prefix..self.first_prefix + 10;
        for &byte in text {
            let state = match (byte, self.prefix) {
                (b'A'..=b'X', prefix) => {
                    let high = prefix.map_or(0, |it| u32::from(it - self.first_prefix) + 1);
                    high * LETTERS + u32::from(byte - b'A') + 1
                }
                _ if byte.is_ascii_whitespace() => continue,
                (_, Some(prefix)) => return Err(unexpected(prefix)),
                _ if prefixes.contains(&byte) => {
                    self.prefix = Some(byte);
                    continue;
                }
                (b'0'..=b'9', _) => {
                    let tens = self.count.unwrap_or(0).saturating_mul(10);
                    self.count = Some(within_limit(tens.saturating_add((byte - b'0').into()))?);
                    continue;
                }
                (b'$', _) => {
                    self.at = [0, within_limit(self.at[1] + self.take_count())?];
                    continue;
                }
                (b'!', _) => {
                    self.has_ended = true;
                    break;
                }
                (b'b' | b'.', _) => 0,
                (b'o', _) => 1,
                _ => return Err(unexpected(byte)),
            };
            let state = u8::try_from(state)
                .map_err(|_| format!("a cell has state {state}, but no rule has more than 256"))?;
            let len = self.take_count();
            let end = within_limit(self.at[0] + len)?;
            draft.fill(self.at, len, state, line)?;
            (self.at[0], self.prefix, self.seen) = (end, None, self.seen | 1 << byte);
        }
        Ok(())
    }

    /// As in Golly, a count of 0 is 1. So no run goes back over another.
    fn take_count(&mut self) -> i64 {
        self.count.take().unwrap_or(1).max(1)
    }

    /// Whether it stopped within a run.
    pub fn is_cut(&self) -> bool {
        self.count.is_some() || self.prefix.is_some()
    }
}

fn unexpected(byte: u8) -> String {
    let shown = byte.escape_ascii();
    format!(
        "`{shown}` is not part of a pattern: expected b, o, a state from A to X, $, ! or a count"
    )
}

fn within_limit(coordinate: i64) -> Result<i64, String> {
    match coordinate {
        ..=FAR => Ok(coordinate),
        _ => Err("a run is impossibly long: it passes 2^60 cells".into()),
    }
}

struct Parser<'a, 'b> {
    draft: &'a mut Draft<'b>,
    runs: Runs,
    position: Option<[i64; 2]>,
    has_header: bool,
    has_cells: bool,
    /// Whether the rest of this line is to be passed over.
    skipping: bool,
}

pub(super) fn read(text: &mut Text, draft: &mut Draft) -> Result<()> {
    let mut parser = Parser {
        draft,
        runs: Runs::new(b'p'),
        position: None,
        has_header: false,
        has_cells: false,
        skipping: false,
    };
    // With a header to come, what is before it is a title, even if its letters could be states.
    let is_titled = text.start().any(|line| is_header(line.as_bytes()));
    text.pieces(|piece| {
        parser
            .take(piece, is_titled)
            .map(|()| !parser.runs.has_ended)
    })?;
    parser.finish().map_err(|problem| text.error(problem))
}

fn is_header(line: &[u8]) -> bool {
    matches!(line, [b'x' | b'X', rest @ ..] if rest.trim_ascii().starts_with(b"="))
}

impl Parser<'_, '_> {
    fn take(&mut self, piece: Piece, is_titled: bool) -> Result<(), String> {
        let (starts_line, trimmed) = (piece.starts_line, piece.bytes.trim_ascii());
        if self.skipping && !starts_line {
            return Ok(());
        }
        self.skipping = starts_line;
        match trimmed {
            [] => self.skipping = false,
            [b'#', comment @ ..] if starts_line => {
                self.comment(&String::from_utf8_lossy(comment))?
            }
            _ if starts_line && is_header(trimmed) => {
                self.header(&String::from_utf8_lossy(trimmed))?;
            }
            _ if is_titled && !self.has_header => {}
            _ => {
                (self.skipping, self.has_cells) = (false, true);
                self.runs.take(trimmed, piece.line, self.draft)?;
            }
        }
        Ok(())
    }

    fn comment(&mut self, comment: &str) -> Result<(), String> {
        if let Some(rule) = comment.strip_prefix("r ") {
            self.draft.rule = Some(rule.trim().to_owned());
        }
        let comment = comment.to_lowercase();
        let Some(settings) = comment.strip_prefix("cxrle") else {
            return Ok(());
        };
        let after = |key: &str| settings.split_once(key)?.1.trim_start().strip_prefix('=');
        let position = after("pos").map(|rest| {
            let (x, rest) = rest.split_once(',')?;
            let near = |text: &str| text.parse().ok().filter(|at| (-FAR..FAR).contains(at));
            Some([near(x.trim())?, near(rest.split_whitespace().next()?)?])
        });
        if let Some(position) = position {
            let wanted = "a position should read like `Pos=-4,3`, within 2^60 of the origin";
            self.position = Some(position.ok_or(wanted)?);
        }
        if let Some(digits) = after("gen").and_then(|rest| rest.split_whitespace().next()) {
            self.draft.set_generation(digits);
        }
        Ok(())
    }

    fn header(&mut self, text: &str) -> Result<(), String> {
        if self.has_header || self.has_cells {
            return Err("a header must come once, before the cells".into());
        }
        self.has_header = true;
        let lower = text.to_ascii_lowercase();
        // The rule comes last, since it may hold commas of its own.
        let (sizes, rule) = text.split_at(lower.find("rule").unwrap_or(text.len()));
        if let Some((_, rule)) = rule.split_once('=') {
            let rule = rule.trim().trim_end_matches([',', ';']);
            self.draft.rule = (!rule.is_empty()).then(|| rule.to_owned());
        }
        let words = sizes.split(|c: char| "=,;".contains(c) || c.is_whitespace());
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let side = |word: &str| word.parse().ok().filter(|&side| side as u64 <= FAR as u64);
        let sides = match words[..] {
            [_, width, "y" | "Y", height] => side(width).zip(side(height)),
            _ => None,
        };
        let wanted =
            "the header should read like `x = 3, y = 3, rule = B3/S23`, with sides up to 2^60";
        self.draft.claimed = Some(sides.ok_or(wanted)?.into());
        Ok(())
    }

    fn finish(self) -> Result<(), String> {
        let Self { draft, runs, .. } = self;
        let claimed = *draft.claimed.get_or_insert_default();
        if !self.has_cells {
            return Err("there is no pattern in this file".into());
        }
        // The `!` is often left off, so only a pattern that is also short is known to be cut.
        if !runs.has_ended && (runs.at[1] + 1 < claimed[1] as i64 || runs.is_cut()) {
            return Err("the pattern stops early, with no `!`; is the file cut short?".into());
        }
        let is_shouted = runs.seen & !(1 << b'B') == 1 << b'O';
        draft.is_shouted = is_shouted && draft.rule.as_deref().is_none_or(has_two_states);
        draft.anchor = self.position.map_or(Anchor::Header(claimed), Anchor::At);
        Ok(())
    }
}

/// Whether a rule is spelled as those of two states are: `B3/S23` or `23/3`, and not by name.
fn has_two_states(rule: &str) -> bool {
    let rule = rule.split(':').next().unwrap_or(rule).to_lowercase();
    rule.matches('/').count() < 2
        && rule
            .chars()
            .all(|c| "bs/_ ".contains(c) || c.is_ascii_digit())
}
