//! The progress bar, drawn by a thread of its own so that a stuck terminal holds up no match.

use std::convert::Infallible;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

/// How long the end of a match waits for the bar to be cleared.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Progress {
    scores: Sender<String>,
    /// Closes once the bar is cleared.
    cleared: Receiver<Infallible>,
}

impl Progress {
    pub fn start(played: u32, deals: u32) -> anyhow::Result<Progress> {
        let style =
            ProgressStyle::with_template("{wide_bar} {pos}/{len} deals, {eta} left  {msg}")?;
        let ((scores, waiting), (clearing, cleared)) = (mpsc::channel(), mpsc::channel());
        thread::Builder::new().name("progress".into()).spawn(move || {
            let bar = ProgressBar::new(deals.into()).with_style(style).with_position(played.into());
            bar.reset_eta();
            for score in waiting {
                bar.set_message(score);
                bar.inc(1);
            }
            drop((bar, clearing));
        })?;
        Ok(Progress { scores, cleared })
    }

    /// Counts one more deal, after which the challenger has `score`.
    pub fn advance(&self, score: String) {
        _ = self.scores.send(score);
    }

    pub fn finish(self) {
        drop(self.scores);
        _ = self.cleared.recv_timeout(PATIENCE);
    }
}
