//! CD++'s random functions. A draw is a pure function of its key, so every engine makes the same.

use std::f64::consts::TAU;

use super::operator::{UNDEFINED, finite, named};
use crate::program::hash;
pub(super) use crate::program::hash::key;

named!(
    /// A distribution.
    Law {
        Random "random", RandomSign "randomsign", RandInt "randint", Uniform "uniform",
        Normal "normal", Exponential "exponential", Poisson "poisson", Binomial "binomial",
        Chi "chi", Beta "beta", Gamma "gamma", F "f",
    }
);

impl Law {
    pub fn arity(self) -> usize {
        match self {
            Self::Random | Self::RandomSign => 0,
            Self::RandInt | Self::Exponential | Self::Poisson | Self::Chi => 1,
            _ => 2,
        }
    }

    /// A sample, or `?` if the parameters are not the law's. Any that it does not take must be 0.
    pub fn draw(self, [a, b]: [f64; 2], key: u64) -> f64 {
        let mut stream = Stream(key);
        finite(match self {
            _ if a.is_nan() || b.is_nan() => UNDEFINED,
            Self::Random => stream.unit(),
            Self::RandomSign => 1f64.copysign(stream.unit() - 0.5),
            Self::RandInt if a >= 0.0 => (a * stream.unit()).round_ties_even(),
            Self::Uniform if a <= b => a + (b - a) * stream.unit(),
            Self::Normal if b >= 0.0 => a + b * stream.normal(),
            Self::Exponential if a >= 0.0 => -a * libm::log(stream.unit()),
            Self::Poisson if a >= 0.0 => stream.poisson(a),
            Self::Binomial if a >= 0.0 && (0.0..=1.0).contains(&b) => stream.binomial(a.floor(), b),
            Self::Chi if a > 0.0 => 2.0 * stream.gamma(a / 2.0),
            Self::Beta if a > 0.0 && b > 0.0 => stream.beta(a, b),
            Self::Gamma if a > 0.0 && b > 0.0 => stream.gamma(b) / a,
            Self::F if a > 0.0 && b > 0.0 => {
                stream.gamma(a / 2.0) / a / (stream.gamma(b / 2.0) / b)
            }
            _ => UNDEFINED,
        })
    }
}

/// Steele, Lea and Flood's SplitMix.
struct Stream(u64);

/// Counts up to about this are found one trial at a time; larger ones are first split.
const FEW: f64 = 24.0;

impl Stream {
    fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(hash::STRIDE);
        hash::mix(self.0)
    }

    /// Between 0 and 1, and neither.
    fn unit(&mut self) -> f64 {
        ((self.word() >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    }

    fn normal(&mut self) -> f64 {
        (-2.0 * libm::log(self.unit())).sqrt() * libm::cos(TAU * self.unit())
    }

    /// At rate 1, by Marsaglia and Tsang's method.
    fn gamma(&mut self, shape: f64) -> f64 {
        if shape < 1.0 {
            return self.gamma(shape + 1.0) * libm::pow(self.unit(), 1.0 / shape);
        }
        let d = shape - 1.0 / 3.0;
        loop {
            let x = self.normal();
            let root = 1.0 + x / (3.0 * d.sqrt());
            let v = root * root * root;
            if v > 0.0 && libm::log(self.unit()) < x * x / 2.0 + d * (1.0 - v + libm::log(v)) {
                return d * v;
            }
        }
    }

    fn beta(&mut self, a: f64, b: f64) -> f64 {
        match (self.gamma(a), self.gamma(b)) {
            // With tiny shapes, all the weight is at the two ends.
            (0.0, 0.0) => (self.unit() < a / (a + b)).into(),
            (x, y) => 1.0 / (1.0 + y / x),
        }
    }

    /// The arrivals in a stretch of time, found by drawing the time of one that is well along it.
    fn poisson(&mut self, mut mean: f64) -> f64 {
        let mut count = 0.0;
        while mean > FEW {
            let arrivals = (mean * 0.875).floor();
            let time = self.gamma(arrivals);
            if time >= mean {
                return count + self.binomial(arrivals - 1.0, mean / time);
            }
            (count, mean) = (count + arrivals, mean - time);
        }
        let (least, mut product) = (libm::exp(-mean), self.unit());
        while product > least {
            (count, product) = (count + 1.0, product * self.unit());
        }
        count
    }

    /// How many of `n` uniform numbers are below `p`, found by drawing their median.
    fn binomial(&mut self, mut n: f64, mut p: f64) -> f64 {
        let mut count = 0.0;
        while n > FEW {
            let rank = (n / 2.0).floor() + 1.0;
            let median = self.beta(rank, n + 1.0 - rank);
            if median >= p {
                (n, p) = (rank - 1.0, p / median);
            } else {
                (count, n, p) = (count + rank, n - rank, (p - median) / (1.0 - median));
            }
        }
        count + (0..n as u32).filter(|_| self.unit() < p).count() as f64
    }
}
