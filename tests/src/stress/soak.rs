//! Clients of every kind come and go for a long time.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::ensure;

use super::crowd::{Crowd, Habit};
use crate::Served;

/// Whatever outlives its client is let go soon, so that the server settles early in the run.
const SHORT_MEMORY: [&str; 4] = [
    "--set=tarot.absence=30s",
    "--set=tarot.max_waiting=10",
    "--set=ogc.plain.game_life=30s",
    "--keep-records=500",
];
const VISIT: Duration = Duration::from_secs(5);
const VISITS_A_MINUTE: u64 = 60 / VISIT.as_secs();

pub fn run(program: &Path, minutes: u64) -> anyhow::Result<()> {
    let served = super::serve(program, &SHORT_MEMORY)?;
    let mut samples = Vec::new();
    for minute in 1..=minutes.max(2) {
        (0..VISITS_A_MINUTE).try_for_each(|turn| visit(program, &served, minute * 100 + turn))?;
        sleep(Duration::from_millis(500));
        let (resident, descriptors) =
            (served.process.memory()? >> 10, served.process.descriptors()?);
        println!("minute {minute}: {resident} KiB, {descriptors} descriptors");
        samples.push((resident, descriptors));
    }
    served.stop()?;
    let (middle, last) = (samples[samples.len() / 2 - 1], samples[samples.len() - 1]);
    ensure!(super::is_flat(middle.0, last.0), "memory grew in the second half");
    ensure!(last.1 <= middle.1, "descriptors grew in the second half");
    Ok(())
}

/// Our own clients and some ill-behaved ones stay a while. Those that are left are killed.
fn visit(program: &Path, served: &Served, number: u64) -> anyhow::Result<()> {
    let Served { ogc, tarot, feed, web, .. } = served;
    let bot = "tarot bot --level=easy";
    let mut commands = vec![
        format!("{bot} --server={tarot} --type=solo --table=solo{number} --deals=20"),
        format!("{bot} --server={tarot} --type=casual --table=left{number}"),
        format!("feed watch --server={feed}"),
        format!("feed watch --server=ws://{web}/feed"),
        format!("ogc announce Soak --server={ogc} --name=visit{number}"),
        format!("ogc list --watch --server={ogc}"),
    ];
    for server in [tarot.to_string(), tarot.to_string(), format!("ws://{web}/tarot")] {
        let table = format!("--type=casual --players=3 --table=three{number} --deals=10");
        commands.push(format!("{bot} --server={server} {table}"));
    }
    let start =
        |line: &String| Command::new(program).args(line.split(' ')).stdout(Stdio::null()).spawn();
    let visitors = commands.iter().map(start).map(|child| child.map(Visitor));
    let mut visitors = visitors.collect::<Result<Vec<_>, _>>()?;

    let habit = Habit::ALL[number as usize % Habit::ALL.len()];
    let (mut crowd, start) = (Crowd::new(served, habit, 30)?, Instant::now());
    while start.elapsed() < VISIT {
        crowd.misbehave()?;
        sleep(Duration::from_millis(100));
    }
    for (Visitor(child), command) in visitors.iter_mut().zip(&commands) {
        ensure!(child.try_wait()?.is_none_or(|status| status.success()), "`{command}` failed");
    }
    Ok(())
}

struct Visitor(Child);

impl Drop for Visitor {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
