use std::io::{Cursor, Write};

use super::*;

fn read(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Pattern> {
    Pattern::read(Text::new(Cursor::new(bytes.into()), Path::new(name))?, None)
}

/// Each live cell's coordinates on Golly's endless plane, and its state, in the order of rows.
fn cells(pattern: &Pattern) -> Vec<(i64, i64, u8)> {
    let ([left, top], mut cells) = (pattern.position([0; 2]), Vec::new());
    let boxes = pattern.survey.boxes();
    let take = |index: usize, batch: &Cells| {
        let [left, top] = [left + boxes[index].origin[0], top + boxes[index].origin[1]];
        batch.within(boxes[index], |x, y, state| {
            cells.push((left + x as i64, top + y as i64, state))
        });
        Ok(())
    };
    pattern.deal(&boxes, take).unwrap();
    cells.sort_by_key(|&(x, y, _)| (y, x));
    cells
}

fn gzip(text: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(text).unwrap();
    encoder.finish().unwrap()
}

const GLIDER: [(i64, i64, u8); 5] = [(1, 0, 1), (2, 1, 1), (0, 2, 1), (1, 2, 1), (2, 2, 1)];

#[test]
fn untidy_gliders_have_the_cells_of_a_tidy_one() {
    for text in [
        "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!",
        "\u{feff}#N Glider\r\n#C x = 9\r\n\r\nx=3,y=3,rule=b3s23\r\nbo$2b\r\no$3o!\r\nBy Guy",
        "#C old line ends\rx = 3, y = 3\rbo$2bo$3o!\r",
        "bo$2bo$3o!",
        "bo$\n2bo$\n3o",
        "x = 1, y = 1\nbob$2\nbo$\n#C between\n3o!3o$3o",
        "A GLIDER\n\nX = 3; Y = 3; RULE = B3/S23\n B O $ 2B O $ 3O !",
        "x = 3, y = 3, rule = LifeHistory\n.A$2.A$3A!",
        "#Life 1.05\r\n#D A glider\r\n#N\r\n#P 1 0\r\n*\r\n\r\n.*\r\n#P 0 2\r\n***",
        "Glider\n#life 1.06\n1 0\n2\t1\n\n0, 2\n1 2\n2 2\n",
        "!Name: Glider\n!\n.O\n..O\nOOO\n\n",
        ".*.\r\n..*\r\n***",
        "#MCell 4.00\r\n#GAME Life\r\n#RULE 23/3\r\n#D A glider\r\n#L .A$..\r\n#L A$3A\r\n",
        "[M2] (golly 2.0)\r\n#R B3/S23\r\n$$$$$$$.*$\r\n..*$***$\r\n4 0 1 0 2\r\n",
        "[M2]\n1 0 0 0 1\n1 0 0 1 1\n1 1 0 1 0\n2 0 0 1 0\n2 2 3 0 0\n3 0 4 0 5\n",
    ] {
        for bytes in [text.into(), gzip(text.as_bytes())] {
            let pattern = read("a.lif", bytes).unwrap();
            let found = (pattern.extent(), cells(&pattern));
            assert_eq!(found, ([3, 3], GLIDER.into()), "{text:?}");
        }
    }
}

#[test]
fn a_count_may_be_split_over_lines_and_a_run_over_blocks() {
    let pattern = read("a.rle", "x = 0, y = 0\n3\n0b4\n0o3$o!").unwrap();
    let expected: Vec<_> = (30..70).map(|x| (x, 0, 1)).chain([(0, 3, 1)]).collect();
    assert_eq!((pattern.extent(), cells(&pattern)), ([70, 4], expected));
}

#[test]
fn states_past_24_have_a_prefix_in_both_dialects() {
    let expected = [(0, 0, 24), (1, 0, 25), (2, 0, 25), (3, 0, 50), (4, 0, 255)];
    for text in ["x = 5, y = 1\nX2pAq\nByO!", "#MCell 4.00\n#L X2aAbBjO"] {
        assert_eq!(cells(&read("a", text).unwrap()), expected);
    }
}

#[test]
fn lines_longer_than_a_piece_are_read_whole() {
    let text = format!("#C {}\n{}!", "z".repeat(200_000), "bo".repeat(100_000));
    let expected: Vec<_> = (0..100_000).map(|at| (2 * at + 1, 0, 1)).collect();
    assert!(cells(&read("a.rle", text).unwrap()) == expected);
}

#[test]
fn the_rule_position_and_generation_are_kept() {
    let text = "#CXRLE Pos=-2,-9 Gen=5000000000\nx = 1, y = 1, rule = B2/S:T20,20\no!";
    let pattern = read("a.rle", text).unwrap();
    assert_eq!(pattern.rule.as_deref(), Some("B2/S:T20,20"));
    assert_eq!(pattern.position([20; 2]), [-2, -9]);
    assert_eq!(pattern.generation, 5_000_000_000);
}

#[test]
fn an_mcell_board_is_a_bounded_grid_and_a_golly_line_overrides_the_rule() {
    let text =
        "#MCell 4\n#GAME Rules table\n#GOLLY WireWorld\n#RULE 1,0\n#BOARD 9x8\n#WRAP 1\n#L C";
    let rule = read("a.mcl", text).unwrap().rule;
    assert_eq!(rule.as_deref(), Some("WireWorld:T9,8"));
}

#[test]
fn broken_files_name_the_line_and_the_cause() {
    let doubling: String = (4..60)
        .map(|it| format!("{it} {0} {0} {0} {0}\n", it - 3))
        .collect();
    for (text, cause) in [
        ("", "no pattern"),
        ("x = 3, y = 3\r\n\r\nbo$\r\n2z!", "line 4: `z`"),
        ("x = 3, y = 3\n\nbo$\n2q!", "line 4: `q`"),
        ("x = three, y = 3\no!", "line 1: the header"),
        ("x = 3, y = 3\nbo$2b", "cut short"),
        ("x = 1, y = 1\nyX!", "state 264"),
        ("#CXRLE Pos=abc\no!", "line 1: a position"),
        ("#CXRLE Pos=2000000000000000000,0\no!", "line 1: a position"),
        ("hello\nbo$2bo!", "line 1: `h`"),
        ("99999999999999999999999o!", "impossibly long"),
        (
            "999999999999999999o!",
            "a run of 999999999999999999 live cells",
        ),
        (
            "N99999999P!",
            "line 1: a run of 99999999 live cells is longer",
        ),
        ("x = 999999999999999, y = 1\n999999999999999o!", "of memory"),
        ("\0\0\0", "binary"),
        ("PK\x03\x04\0", "zip archive"),
        ("#Life 1.06\n1 2 3", "line 2: a cell should"),
        ("#Life 1.06\n1 9223372036854775807", "line 2: a cell lies"),
        ("#Life 1.05\n#P 1\n*", "line 2: a place should"),
        ("#Life 1.05\n#P\n*x", "line 3: `x`"),
        ("#MCell 4\n#GAME Margolus\n#L A", "family `Margolus`"),
        ("#MCell 4\n#BOARD big\n#L A", "line 2: the board"),
        ("[M2]\n*$\n4 0 2 0 0", "line 3: node 2 refers forward"),
        ("[M2]\n*$\n5 0 1 0 0", "line 3: node 2 is of level 5"),
        ("[M2]\n*********$", "line 2: a leaf"),
        ("[M2]\n*$\n4 1 0", "line 3: a node should"),
        ("[M2]\n*$\n4 1 0 0 0\n**$", "cut short"),
        (&format!("[M2]\n*$\n{doubling}"), "expands past memory"),
    ] {
        let message = read("a.rle", text).unwrap_err().to_string();
        assert!(
            message.starts_with("a.rle: ") && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn a_gzip_bomb_and_a_damaged_gzip_are_refused() {
    let bomb = gzip(&vec![b' '; 1 << 20]).repeat(4000);
    let message = read("a.rle.gz", bomb).unwrap_err().to_string();
    assert!(message.contains("gzip bomb"), "{message}");

    let whole = gzip(b"x = 3, y = 3\nbo$2bo$3o!");
    let message = read("a.rle.gz", &whole[..whole.len() - 3]).unwrap_err();
    assert!(message.to_string().contains("damaged"), "{message}");
}

#[test]
fn a_count_of_zero_is_one_as_in_golly() {
    let pattern = read("a.rle", "D0$A0B!").unwrap();
    assert_eq!(cells(&pattern), [(0, 0, 4), (0, 1, 1), (1, 1, 2)]);
}

/// Some cells of two states, in many blocks, and in the order of rows.
#[cfg(feature = "formats")]
fn scattered() -> Vec<(i64, i64, u8)> {
    let rows = (0..700).flat_map(|y| (0..900).map(move |x| (x, y, 1)));
    rows.filter(|(x, y, _)| (x * x + 7 * y * x + y) % 101 == 0 && !(200..450).contains(y))
        .collect()
}

#[cfg(feature = "formats")]
fn shuffled(cells: &[(i64, i64, u8)]) -> String {
    let cells = (0..cells.len()).map(|at| cells[at * 7919 % cells.len()]);
    let lines = cells.map(|(x, y, _)| format!("{} {}\n", x - 300, y - 300));
    format!("#Life 1.06\n{}", String::from_iter(lines))
}

#[cfg(feature = "formats")]
fn macrocell(cells: &[(i64, i64, u8)], corner: [i64; 2]) -> String {
    let header = write::Header {
        rule: None,
        generation: 0,
        has_letters: false,
        has_small_leaves: false,
        corner,
        extent: [900, 700],
    };
    let mut bytes = Vec::new();
    let mut tree = write::Tree::new(&mut bytes, &header).unwrap();
    for &(x, y, state) in cells {
        tree.cell([x as usize, y as usize], state).unwrap();
    }
    tree.finish().unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
#[cfg(feature = "formats")]
fn a_macrocell_file_is_read_back_in_its_place_on_any_side_of_the_origin() {
    for [left, top] in [
        [0, 0],
        [-450, -350],
        [-9000, -700],
        [5, -63],
        [1 << 40, -(1 << 50)],
        [70, 4000],
    ] {
        for own in [&scattered()[..], &scattered()[..1], &[]] {
            let expected = Vec::from_iter(own.iter().map(|&(x, y, it)| (x + left, y + top, it)));
            let found = cells(&read("a.mc", macrocell(own, [left, top])).unwrap());
            assert!(found == expected, "{} at {left}, {top}", own.len());
        }
    }
}

#[test]
#[cfg(feature = "formats")]
fn a_pattern_with_no_room_is_dealt_from_its_file_unless_that_has_changed() {
    let (folder, own) = (tempfile::tempdir().unwrap(), scattered());
    for text in [
        shuffled(&own),
        macrocell(&own, [-450, -350]),
        "3o70b2o$90bo40$".repeat(9),
        format!(
            "x = 9, y = 9, rule = B3/S23\n{}!",
            "3O700B$90BO40$".repeat(9)
        ),
        format!("#MCell 4\n#L {}", "3A70.2C$90.B40$".repeat(9)),
    ] {
        let path = folder.path().join("a.rle");
        std::fs::write(&path, &text).unwrap();
        let mut file = File::new(&path).unwrap();
        file.room = 0;
        let mut patterns =
            [None, Some(file)].map(|it| Pattern::read(Text::open(&path).unwrap(), it).unwrap());
        for _ in 0..2 {
            let [held, dealt] = patterns
                .each_ref()
                .map(|it| (cells(it), it.frame, it.survey.boxes(), it.survey.top_state));
            assert!(held == dealt && held.0.len() > 30, "{}", &text[..40]);
            patterns.iter_mut().for_each(Pattern::forget_ages);
        }
        std::fs::write(&path, text + " ").unwrap();
        let [held, dealt] = patterns.map(|it| it.deal(&[], |_, _| Ok(())));
        assert!(held.is_ok() && dealt.unwrap_err().to_string().contains("has changed"));
    }
}

#[test]
#[cfg(feature = "formats")]
fn cells_in_no_order_are_not_dealt_one_by_one() {
    let (folder, own) = (tempfile::tempdir().unwrap(), scattered());
    let path = folder.path().join("a.lif");
    std::fs::write(&path, shuffled(&own)).unwrap();
    let mut file = File::new(&path).unwrap();
    file.room = 0;
    let (pattern, mut visits) = (
        Pattern::read(Text::open(&path).unwrap(), Some(file)).unwrap(),
        0,
    );
    let count = |_, _: &Cells| {
        visits += 1;
        Ok(())
    };
    pattern.deal(&pattern.survey.boxes(), count).unwrap();
    assert!(visits < own.len() / 20, "{visits} for {}", own.len());
}
