//! Peers that bring their own load, and print what they measured.

use std::collections::HashMap;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, ensure};

use crate::bench::Sample;

/// Runs the program to its end, and reads its report.
pub fn run(path: &Path, args: &[String]) -> anyhow::Result<Sample> {
    let output = Command::new(path).args(args).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {}", path.display()))?;
    ensure!(output.status.success(), "{} failed, with {}", path.display(), output.status);
    read(&String::from_utf8_lossy(&output.stdout))
}

fn read(report: &str) -> anyhow::Result<Sample> {
    let lines: HashMap<_, _> = report.lines().filter_map(|line| line.split_once(' ')).collect();
    let numbers = |name| -> anyhow::Result<Vec<u64>> {
        let words = lines.get(name).into_iter().flat_map(|line| line.split_whitespace());
        let numbers = words.map(str::parse).collect::<Result<_, _>>();
        numbers.with_context(|| format!("the report's {name} line has more than whole numbers"))
    };
    let number = |name| numbers(name).map(|all| all.first().copied().filter(|&it| it > 0));
    let needed = |name| number(name)?.with_context(|| format!("the report gives no {name}"));
    let mut sample = Sample::new(Duration::from_nanos(needed("cpu")?), needed("operations")?)
        .waited(numbers("waits")?.into_iter().map(Duration::from_nanos).collect())
        .noting(lines.get("note").map_or("", |note| note.trim()).into());
    if let Some(bytes) = number("bytes")? {
        sample = sample.sent(bytes);
    }
    if let Some(bytes) = number("memory")? {
        sample = sample.held(bytes);
    }
    Ok(sample)
}

#[cfg(test)]
mod tests {
    use super::read;

    #[test]
    fn a_report_gives_figures_for_each_operation() {
        let report = "cpu 4000000000\r\noperations 2\nbytes 10\nwaits 0 1000000000 0\nnote on ws\n";
        let sample = read(report).unwrap();
        assert_eq!((sample.cpu, sample.bytes, sample.memory), (2.0, Some(5.0), None));
        assert_eq!((sample.median_wait, sample.p99_wait), (Some(0.0), Some(1.0)));
        assert_eq!(sample.note, "on ws");
    }

    #[test]
    fn a_report_with_no_work_or_no_time_is_refused() {
        for report in ["", "cpu 5\n", "cpu 5\noperations 0\n", "cpu 0.5\noperations 1\n"] {
            assert!(read(report).is_err(), "{report:?}");
        }
    }
}
