//! Draws a progress bar on stderr, if that is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const TICKS_PER_SLO: f64 = 10_000.0;

pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(slos: usize) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {percent:>3}%, {eta} left  {wide_msg}");
        let bar = ProgressBar::new(slos as u64 * TICKS_PER_SLO as u64)
            .with_style(style.expect("the template is fixed"))
            .with_finish(ProgressFinish::AndClear);
        Self(bar)
    }

    pub fn begin(&self, service: &str, slo: &str) {
        self.0.set_message(format!("{service}/{slo}"));
    }

    /// By this share of one SLO.
    pub fn advance(&self, share: f64) {
        self.0.inc((share * TICKS_PER_SLO) as u64);
    }
}
