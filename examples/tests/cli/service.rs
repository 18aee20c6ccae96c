//! The systemd unit, after the manual's steps.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use crate::harness::{Running, Server};

#[test]
fn after_the_manuals_steps_the_units_command_serves() {
    let (root, project) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs");
    let in_root = |text: &str| text.replace(" /", &format!(" {}/", root.path().display()));
    fs::create_dir_all(root.path().join("etc/systemd/system")).unwrap();
    fs::create_dir_all(project.path().join("target/release")).unwrap();
    symlink(env!("CARGO_BIN_EXE_oudler"), project.path().join("target/release/oudler")).unwrap();
    symlink(&docs, project.path().join("docs")).unwrap();

    let manual = fs::read_to_string(docs.join("operations.md")).unwrap();
    let section = manual.split("\n## ").find(|section| section.starts_with("systemd")).unwrap();
    for step in section.lines().filter_map(|line| line.strip_prefix("sudo install ")) {
        let script = format!("umask 077; install {}", in_root(step));
        let status = Command::new("sh").args(["-c", &script]).current_dir(&project).status();
        assert!(status.unwrap().success(), "{step}");
    }

    let unit = fs::read_to_string(root.path().join("etc/systemd/system/oudler.service")).unwrap();
    assert!(unit.contains("\nRestartSec="));
    let start = unit.lines().find_map(|line| line.strip_prefix("ExecStart=")).unwrap();
    let start = in_root(&format!(" {start}"));
    for path in start.split(' ').filter(|word| word.starts_with('/')) {
        let mode = fs::metadata(path).unwrap().permissions().mode();
        assert!(mode & 0o004 != 0, "the unit's own user cannot read {path}");
    }
    let state = root.path().join("var/lib/oudler");
    let script = format!("exec {start} --bind=127.0.0.1 {}", Server::FREE_PORTS.join(" "));
    let mut shell = Command::new("sh");
    shell.args(["-c", &script]).env("STATE_DIRECTORY", &state);
    Server::ready(Running::spawn(&mut shell)).process.signal("TERM").success();
    assert!(state.join("tarot.redb").exists());
}
