//! Writes random small CD++ models, with every kind of expression.

use std::fmt::Write;

use fastrand::Rng;

const POOLS: [&[&str]; 5] = [
    &["0", "1"],
    &["0", "1", "2", "3", "?"],
    &["-3", "-1", "0", "1", "2", "7"],
    &["0", "0.5", "1", "2.25", "-0.1", "?"],
    &["0", "2", "-300", "999", "40000", "0.5"],
];

struct Author {
    rng: Rng,
    pool: &'static [&'static str],
    dim: Vec<usize>,
    neighbors: Vec<String>,
    ports: &'static [&'static str],
}

fn tuple(items: impl Iterator<Item = impl ToString>) -> String {
    format!(
        "({})",
        Vec::from_iter(items.map(|it| it.to_string())).join(",")
    )
}

impl Author {
    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    fn offset(&mut self, far: i32) -> String {
        tuple(self.dim.iter().map(|_| self.rng.i32(-far..=far)))
    }

    fn leaf(&mut self) -> String {
        let (port, neighbor) = (self.pick(self.ports), self.pick(&self.neighbors.clone()));
        match self.rng.u32(..200) {
            0 => self.offset(4),
            1..10 => format!("cellpos({})", self.rng.usize(..self.dim.len())),
            10..30 => self.pick(&["truecount", "falsecount", "undefcount"]).into(),
            30..80 => self.pick(self.pool).into(),
            80..120 => format!("{}{port}", self.neighbors[0]),
            _ => format!("{neighbor}{port}"),
        }
    }

    fn real(&mut self, depth: u32) -> String {
        if depth == 0 || self.rng.u32(..4) == 0 {
            return self.leaf();
        }
        let [a, b] = [(); 2].map(|()| self.real(depth - 1));
        let unary = [
            "trunc",
            "truncupper",
            "round",
            "fractional",
            "abs",
            "sign",
            "sqrt",
            "statecount",
        ];
        let binary = ["min", "max", "remainder", "remainder", "gcd", "power"];
        match self.rng.u32(..12) {
            0..5 => format!(
                "({a} {} {b})",
                self.pick(&["+", "+", "-", "-", "*", "*", "/"])
            ),
            5 => format!("trunc({a} / {b})"),
            6..8 => format!("{}({a})", self.pick(&unary)),
            8..10 => format!("{}({a}, {b})", self.pick(&binary)),
            10 => format!("if({}, {a}, {b})", self.test(depth - 1)),
            _ => format!("ifu({}, {a}, {b}, {})", self.test(depth - 1), self.leaf()),
        }
    }

    fn test(&mut self, depth: u32) -> String {
        let predicates = ["even", "odd", "isint", "isprime", "isundefined"];
        match self.rng.u32(..if depth == 0 { 5 } else { 10 }) {
            0 => format!("{}({})", self.pick(&predicates), self.real(depth)),
            1..5 => {
                let relation = self.pick(&["=", "=", "!=", "<", ">", "<=", ">="]);
                format!("{} {relation} {}", self.real(depth), self.real(depth / 2))
            }
            5 => format!("not ({})", self.test(depth - 1)),
            _ => {
                let connective = self.pick(&["and", "and", "and", "or", "xor", "imp", "eqv"]);
                format!(
                    "({}) {connective} ({})",
                    self.test(depth - 1),
                    self.test(depth - 1)
                )
            }
        }
    }

    fn section(&mut self, name: &str) -> String {
        let mut text = format!("[{name}]\n");
        for left in (0..self.rng.u32(1..5)).rev() {
            let depth = self.rng.u32(..3);
            let mut result = self.real(depth);
            if self.ports.len() > 1 {
                result = match self.rng.u32(..3) {
                    0 => format!("~p := {result};"),
                    _ => format!("~out := {result}; ~p := {};", self.real(1)),
                };
            }
            let is_catch_all = left == 0 && self.rng.u32(..6) > 0;
            let condition = if is_catch_all {
                "t".into()
            } else {
                self.test(2)
            };
            writeln!(text, "rule : {{ {result} }} 10 {{ {condition} }}").unwrap();
        }
        text
    }
}

/// A model's text, and its `.map` file's.
pub fn compose(seed: u64) -> [String; 2] {
    let mut rng = Rng::with_seed(seed);
    let mut dim = vec![rng.usize(1..6), rng.usize(2..40)];
    dim.extend(
        rng.choice([&[][..], &[], &[], &[2], &[5], &[2, 2], &[5, 2]])
            .unwrap(),
    );
    let mut it = Author {
        pool: rng.choice(POOLS).unwrap(),
        ports: if rng.u32(..5) == 0 {
            &["", "~p"]
        } else {
            &[""]
        },
        neighbors: vec![tuple(dim.iter().map(|_| 0))],
        rng,
        dim,
    };
    for far in [1, 1, 1, 1, 2] {
        let offset = it.offset(far);
        it.neighbors.push(offset);
    }
    let mut text = format!(
        "[top]\ncomponents : grid\n[grid]\ntype : cell\ndim : {}\ndelay : {}\nborder : {}\n\
         defaultDelayTime : 10\nneighbors : {}\ninitialValue : 0\ninitialMapValue : start.map\n\
         localTransition : main\n",
        tuple(it.dim.iter()),
        it.pick(&["transport", "inertial"]),
        it.pick(&["wrapped", "nowrapped"]),
        it.neighbors.join(" "),
    );
    if it.ports.len() > 1 {
        text += "neighborPorts : p\n";
    }
    for _ in 0..it.rng.i32(-2..3) {
        let first = Vec::from_iter(it.dim.iter().map(|&side| it.rng.usize(..side)));
        let last = first
            .iter()
            .zip(&it.dim)
            .map(|(&first, &side)| it.rng.usize(first..side));
        writeln!(
            text,
            "zone : other {{ {}..{} }}",
            tuple(first.iter()),
            tuple(last)
        )
        .unwrap();
    }
    text = text + &it.section("main") + &it.section("other");
    let cells = 0..it.dim.iter().product::<usize>();
    [
        text,
        cells.map(|_| format!("{}\n", it.pick(it.pool))).collect(),
    ]
}
