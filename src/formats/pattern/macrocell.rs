//! Reads Golly's macrocell files: a quadtree in which equal squares are one node, a line each.
//!
//! A few lines can describe more cells than any machine holds, so each node counts the blocks that
//! it stands for, and the root is weighed before it is expanded.

use super::cells::{FAR, SIDE, ensure_room};
use super::text::Text;
use super::{Anchor, Draft};
use crate::Result;
use crate::grid::ensure_memory;

/// The level of a block: a node of level `n` is `2^n` cells wide.
const BLOCK: u32 = SIDE.ilog2();

/// The highest level, at which coordinates still fit an `i128`.
const HIGHEST: u32 = 126;

#[derive(Clone, Copy)]
struct Node {
    level: u32,
    content: Content,
    /// The bit planes of the blocks that it covers, or at and below their level, of its own.
    planes: u64,
}

#[derive(Clone, Copy)]
enum Content {
    /// Eight rows of eight cells of two states.
    Rows([u8; 8]),
    /// Two rows of two cells.
    States([u8; 4]),
    /// The numbers of its quarters, row by row. 0 is empty.
    Quarters([usize; 4]),
}

pub(super) fn read(text: &mut Text, draft: &mut Draft) -> Result<()> {
    let (mut nodes, mut has_begun, mut top_state) = (Vec::<Node>::new(), false, 1);
    text.lines(|line, number| {
        let after = |key: &str| line.strip_prefix(key).map(str::trim);
        if !has_begun || line.is_empty() {
            has_begun |= line.starts_with('[');
        } else if let Some(rule) = after("#R ") {
            draft.rule = Some(rule.to_owned());
        } else if let Some(digits) = after("#G ") {
            draft.set_generation(digits);
        } else if line.starts_with("#FRAMES") {
            return Err("this is a timeline of frames; save one of them from Golly".into());
        } else if !line.starts_with('#') {
            let node = match line.starts_with(['.', '*', '$']) {
                true => leaf(line)?,
                false => branch(line, &nodes)?,
            };
            if let Content::States(states) = node.content
                && let Some(higher) = states.into_iter().max().filter(|&it| it > top_state)
            {
                (top_state, draft.top_line) = (higher, number);
            }
            if nodes.len() == nodes.capacity() {
                let bytes = 2 * size_of_val(&nodes[..]) as u64;
                ensure_memory(bytes, "the pattern's tree").map_err(|error| error.to_string())?;
            }
            nodes.push(node);
        }
        Ok(())
    })?;
    let Some(root) = nodes.last() else {
        return Ok(());
    };
    if nodes.iter().any(|node| node.level > root.level) {
        return Err(text.error("its last node is not its largest; is the file cut short?"));
    }
    let reserved = ensure_room(root.planes, super::shares());
    reserved.map_err(|why| text.error(format!("it expands past memory: {why}")))?;

    // The root's south-east quarter starts at (0, 1). A small root is put at the corner of a block.
    let half = 1i128 << (root.level - 1);
    let (corner, back) = match root.level > BLOCK {
        true => (-half, 0),
        false => (0, half as i64),
    };
    draft.anchor = Anchor::At([-back, 1 - back]);
    let expanded = expand(&nodes, root, [corner; 2], draft);
    expanded.map_err(|problem| text.error(problem))
}

fn leaf(line: &str) -> Result<Node, String> {
    let (mut rows, mut x, mut y) = ([0; 8], 0, 0);
    for byte in line.bytes() {
        match byte {
            b'$' => (x, y) = (0, y + 1),
            b'.' | b'*' if x < 8 && y < 8 => {
                rows[y] |= u8::from(byte == b'*') << x;
                x += 1;
            }
            _ => {
                return Err("a leaf is up to 8 rows of up to 8 `.` or `*`, each with a `$`".into());
            }
        }
    }
    Ok(Node {
        level: 3,
        content: Content::Rows(rows),
        planes: (rows != [0; 8]).into(),
    })
}

fn branch(line: &str, nodes: &[Node]) -> Result<Node, String> {
    let numbers: Option<Vec<usize>> = line.split_whitespace().map(|it| it.parse().ok()).collect();
    let Some(&[level, a, b, c, d]) = numbers.as_deref() else {
        return Err("a node should be five numbers, as in `4 0 1 0 2`".into());
    };
    let quarters = [a, b, c, d];
    let level = match u32::try_from(level) {
        Ok(level @ 1..=HIGHEST) => level,
        _ => {
            return Err(format!(
                "a node's level is from 1 to {HIGHEST}, not {level}"
            ));
        }
    };
    if level == 1 {
        let top = quarters.into_iter().fold(0, usize::max);
        if top > 255 {
            return Err(format!(
                "a cell has state {top}, but no rule has more than 256"
            ));
        }
        return Ok(Node {
            level,
            content: Content::States(quarters.map(|state| state as u8)),
            planes: (usize::BITS - top.leading_zeros()).into(),
        });
    }
    let mut planes = 0u64;
    for number in quarters.into_iter().filter(|&number| number > 0) {
        let own = nodes.len() + 1;
        let quarter = nodes.get(number - 1).ok_or_else(|| {
            format!("node {own} refers forward, to node {number}; it may use only earlier ones")
        })?;
        if quarter.level != level - 1 {
            return Err(format!(
                "node {own} is of level {level}, so it cannot hold node {number}, of level {}",
                quarter.level
            ));
        }
        planes = match level > BLOCK {
            true => planes.saturating_add(quarter.planes),
            false => planes.max(quarter.planes),
        };
    }
    Ok(Node {
        level,
        content: Content::Quarters(quarters),
        planes,
    })
}

/// Paints a node whose top left cell is at `[x, y]`.
fn expand(nodes: &[Node], node: &Node, [x, y]: [i128; 2], draft: &mut Draft) -> Result<(), String> {
    if node.planes == 0 {
        return Ok(());
    } else if node.level <= BLOCK && x.abs().max(y.abs()) >= FAR.into() {
        return Err("a cell lies more than 2^60 cells from the origin".into());
    }
    let place = [x, y].map(|at| (at >> BLOCK) as i64);
    let [left, top] = [x, y].map(|at| (at as i64 & (SIDE - 1)) as usize);
    match node.content {
        Content::Rows(rows) => {
            let rows: [_; 8] = std::array::from_fn(|at| (top + at, u64::from(rows[at]) << left));
            draft.cells_at(place[1])?.paint(place, &rows, 1);
        }
        Content::States(states) => {
            for (at, state) in states.into_iter().enumerate().filter(|it| it.1 != 0) {
                draft.cells_at(place[1])?.paint(
                    place,
                    &[(top + at / 2, 1 << (left + at % 2))],
                    state,
                );
            }
        }
        Content::Quarters(quarters) => {
            let half = 1 << (node.level - 1);
            for (at, number) in (0..4).zip(quarters).filter(|it| it.1 != 0) {
                let corner = [x + at % 2 * half, y + at / 2 * half];
                expand(nodes, &nodes[number - 1], corner, draft)?;
            }
        }
    }
    Ok(())
}
