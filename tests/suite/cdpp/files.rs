//! How a model's files are read, and what is dropped with a warning.

use cellmill::{Model, Simulation};

use super::{cells, ms, open, text, timed};
use crate::support::{Folder, assert_has};

const KEEP: &str = "rule : { (0,0) } 1 { t }";

fn start(model: &str, others: &[(&str, &str)]) -> Simulation {
    timed(&open(model, others).unwrap()).build().unwrap()
}

#[track_caller]
fn assert_notes(sim: &Simulation, parts: &[&str]) {
    let notes = sim.notes();
    assert_eq!(notes.len(), parts.len(), "{notes:#?}");
    notes
        .iter()
        .zip(parts)
        .for_each(|(note, part)| assert_has(note, part));
}

#[test]
fn initial_values_apply_in_one_order_whatever_the_files() {
    let keys = "initialCellsValue : A.VAL initialRowValue : 1 4?6 initialRow : 0 1 -2.5 1e2 \
                initialRow : 1 7 7 7 dim : ( 3, 3 ) initialValue : 9";
    let mut sim = start(
        &text(keys, KEEP),
        &[("a.val", "a title\n(0,0) = 8\r\n( 0, 0 )=3\n(2,2) = ?\n")],
    );
    assert_eq!(cells(&mut sim), "3 -2.5 100 4 ? 6 9 9 ?");
    assert_notes(&sim, &[]);

    let keys = "dim : (1,2,2) neighbors : (0,0,0) initialMapValue : a.map";
    let mut sim = start(
        &text(keys, "rule : 0 1 { t }"),
        &[("a.map", "1\n2\n3\n4\n5\n")],
    );
    assert_eq!(cells(&mut sim), "1 3 2 4");
    assert_notes(&sim, &["a.map:5: the space has only 4 cells"]);
}

#[test]
fn what_cdpp_drops_from_a_file_of_values_is_dropped_with_a_warning() {
    let values = "(0,0) = 1,5\n(0,7) = 2\n% (0,1) = 3\n(0,2) = 4";
    let mut sim = start(
        &text("initialCellsValue : a.val", KEEP),
        &[("a.val", values)],
    );
    assert_eq!(cells(&mut sim), "1 3 0");
    assert_notes(
        &sim,
        &[
            "a.val:1: `,5`, after the number, is ignored",
            "a.val:2: (0,7) is outside the (1,3) space, and is skipped",
            "a.val:3: `%` starts no comment",
            "a.val:4: the last line has no newline",
        ],
    );
}

#[test]
fn text_after_the_rules_and_unknown_keys_are_dropped_with_a_warning() {
    let rules =
        "rule : 1 1 { cellpos(1) = 0 }\nrule : 2 1 { t }\n# not (((\nrule : 3\n[unused] rule : (((";
    let mut sim = start(&text("border : wraped intialRow : 0", rules), &[]);
    sim.run_until(ms(1)).unwrap();
    assert_eq!(cells(&mut sim), "1 2 2");
    assert_notes(
        &sim,
        &[
            "m.ma:5: `intialrow` is not a key of [s]",
            "m.ma:5: `wraped` is taken as `nowrapped`",
            "m.ma:10: a rule cannot start with `#`, so the rest of [r] is ignored",
        ],
    );
}

#[test]
fn macros_are_plain_text_and_the_first_of_a_name_wins() {
    let macros = "ignored\n#BeginMacro(Sum<1,2>)\n1 + 2 % a remark\n#EndMacro\n\
                  #BeginMacro(last)\nrule : 4 1 { t }\n#EndMacro\n\
                  #beginmacro(LAST)\nrule : 5 1 { t }\n#endmacro";
    let rules = "rule : {#Macro(sum<1,2>)*3} 1 { cellpos(1) = 0 } % #macro(none)\n#macro(last)";
    let mut sim = start(
        &format!("#include(Lib.INC)\n{}", text("", rules)),
        &[("lib.inc", macros)],
    );
    sim.run_until(ms(1)).unwrap();
    assert_eq!(cells(&mut sim), "7 4 4");
    assert_notes(&sim, &["lib.inc:8: the macro `last` is defined already"]);
}

#[test]
fn case_line_ends_and_encodings_do_not_matter() {
    let model = text("height:1 WIDTH:3", "RULE:PI 1{T}").replace("dim : (1,3)", "");
    let model = model.to_uppercase().replace('\n', "\r\n");
    let bytes = [b"\xef\xbb\xbf% caf\xe9\r\n", model.as_bytes()].concat();
    let model = Model::open(Folder::new().write("M.MA", bytes)).unwrap();
    let mut sim = timed(&model).build().unwrap();
    sim.run_until(ms(1)).unwrap();
    assert_eq!(
        sim.read::<f64>("value").unwrap().values(),
        [std::f64::consts::PI; 3]
    );
}

#[test]
fn pictures_have_the_colors_of_either_kind_of_palette() {
    let model = text("dim : (1,6) initialRow : 0 -1.5 0 1 2 3 ?", KEEP);
    let palettes = [
        "[-2;0] 255 0 0\r\n[0; 1] 0 255 0\n\n[1;2] 0 0 255",
        "VALIDSAVEDFILE\n255,0,0\n0,255,0\n0,0,255\n9,9,9\n-2.0,0.0\n0.0,1.0\n1.0,2.0\n0.0,0.0\n",
    ];
    let [red, green, blue, gray] = [
        [255, 0, 0, 255],
        [0, 255, 0, 255],
        [0, 0, 255, 255],
        [128, 128, 128, 255],
    ];
    for palette in palettes {
        let picture = start(&model, &[("Colors.PAL", palette)]).picture().unwrap();
        assert_eq!(
            picture.rgba(),
            [red, green, blue, blue, gray, gray].concat()
        );
    }
    assert_notes(
        &start(&model, &[("m.pal", "[0;1] red"), ("other.pal", "")]),
        &["m.pal:1: expected `[low;high] R G B`"],
    );
}
