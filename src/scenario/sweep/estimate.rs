//! A mean, and how well some samples pin it down.

use distrs::StudentsT;

/// The mean of some independent samples. With only one, all else is NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// How many there were.
    pub samples: usize,
    /// Their mean.
    pub mean: f64,
    /// Their standard deviation, over one less than their number.
    pub deviation: f64,
    /// The ends of the mean's 95 % confidence interval, by Student's t.
    pub interval: [f64; 2],
}

pub(super) fn mean(samples: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = samples.len() as f64;
    samples.sum::<f64>() / count
}

impl Estimate {
    pub(super) fn of(samples: &[f64]) -> Self {
        let (count, mean) = (samples.len() as f64, mean(samples.iter().copied()));
        let squares: f64 = samples.iter().map(|it| (it - mean).powi(2)).sum();
        let deviation = (squares / (count - 1.0)).sqrt();
        let half = StudentsT::ppf(0.975, (count - 1.0).max(1.0)) * deviation / count.sqrt();
        Self {
            samples: samples.len(),
            mean,
            deviation,
            interval: [mean - half, mean + half],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_is_that_of_the_tables() {
        // The deviation is the root of 2.5, and t for four degrees of freedom is 2.776.
        let estimate = Estimate::of(&[1.0, 2.0, 3.0, 4.0, 5.0]);
        assert_eq!((estimate.mean, estimate.deviation), (3.0, 2.5_f64.sqrt()));
        assert!((estimate.interval[1] - 3.0 - 2.776 * 0.5_f64.sqrt()).abs() < 1e-3);
        assert!(Estimate::of(&[7.0]).interval[0].is_nan());
    }
}
