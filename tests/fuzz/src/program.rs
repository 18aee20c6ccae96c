//! For the targets that read the program's own files.

use std::path::PathBuf;
use std::{env, fs, process};

/// Writes a file in a folder of this process's own, under `TMPDIR`.
pub fn scratch_file(name: &str, bytes: &[u8]) -> PathBuf {
    let folder = env::temp_dir().join(format!("oudler-fuzz-{}", process::id()));
    let path = folder.join(name);
    fs::create_dir_all(folder).and_then(|()| fs::write(&path, bytes)).unwrap();
    path
}

/// The line that the program prints for an error, which must be no page of help squeezed into one.
pub fn assert_one_line(error: &anyhow::Error) -> String {
    let line = oudler::explain(error);
    assert!(!line.contains(char::is_control) && !line.contains("For more information"), "{line}");
    line
}
