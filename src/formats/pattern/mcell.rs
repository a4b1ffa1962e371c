//! Reads the files of Mirek's Cellebration: a setting or some runs on each line, after a keyword.

use super::rle::Runs;
use super::text::Text;
use super::{Anchor, Draft};
use crate::Result;

/// The families whose rules MCell spells as Golly does, in small letters.
const GAMES: [&str; 3] = ["life", "generations", "larger than life"];

pub(super) fn read(text: &mut Text, draft: &mut Draft) -> Result<()> {
    draft.anchor = Anchor::Board;
    let mut runs = Runs::new(b'a');
    let (mut game, mut rule, mut golly) = (None, String::new(), None);
    let (mut board, mut wraps, mut has_cells) = (None, false, false);
    text.lines(|line, number| {
        let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let rest = rest.trim();
        match &keyword.to_ascii_uppercase()[..] {
            "#GAME" => game = Some(rest.to_owned()),
            "#RULE" => rule += rest,
            "#GOLLY" => golly = Some(rest.to_owned()),
            "#BOARD" => {
                let sides = rest.split_once(['x', 'X']).and_then(|(width, height)| {
                    let side = |text: &str| text.trim().parse::<u64>().ok();
                    side(width).zip(side(height))
                });
                board = Some(sides.ok_or("the board should read like `#BOARD 200x100`")?);
            }
            "#WRAP" => wraps = rest != "0",
            "#L" => {
                has_cells = true;
                runs.take(rest.as_bytes(), number, draft)?;
            }
            _ => {}
        }
        Ok(())
    })?;
    if !has_cells {
        return Err(text.error("there is no pattern in this file: no line starts with `#L`"));
    } else if runs.is_cut() {
        return Err(text.error("the pattern stops within a run; is the file cut short?"));
    }
    if let Some(game) = game.filter(|it| golly.is_none() && !GAMES.contains(&&*it.to_lowercase())) {
        return Err(text.error(format!(
            "its rule is of MCell's family `{}`, which Golly does not have; a line such as \
             `#GOLLY WireWorld` can name a rule in its place",
            game.escape_debug()
        )));
    }
    let rule = golly.or((!rule.is_empty()).then_some(rule));
    draft.rule = match board.filter(|_| !rule.as_ref().is_some_and(|it| it.contains(':'))) {
        Some((width, height)) => {
            let (rule, kind) = (rule.as_deref(), if wraps { 'T' } else { 'P' });
            Some(format!(
                "{}:{kind}{width},{height}",
                rule.unwrap_or("B3/S23")
            ))
        }
        None => rule,
    };
    Ok(())
}
