//! The way back to a seat, kept for when the program is started again.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::PathBuf;

use oudler_runtimes::proto::tarot::wire::{Name, Ticket};

/// There is one for each server and nick, so two people can share an account.
pub struct TicketFile {
    folder: PathBuf,
    path: PathBuf,
}

impl TicketFile {
    pub fn new(server: SocketAddr, nick: Name) -> Option<TicketFile> {
        let folder = dirs::state_dir().or_else(dirs::data_local_dir)?.join("oudler/seats");
        let name = format!("{server}-{nick}").replace(|c: char| !c.is_alphanumeric(), "-");
        Some(TicketFile { path: folder.join(name), folder })
    }

    pub fn load(&self) -> Option<Ticket> {
        fs::read_to_string(&self.path).ok()?.trim().parse().ok()
    }

    /// A failure costs only the return from another process, so it does not stop the game.
    pub fn store(&self, ticket: Option<Ticket>) {
        let done = ticket.map_or_else(|| fs::remove_file(&self.path), |ticket| self.write(ticket));
        if let Err(error) = done {
            log::info!("cannot update {}: {error}", self.path.display());
        }
    }

    fn write(&self, ticket: Ticket) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        writeln!(options.write(true).create(true).truncate(true).open(&self.path)?, "{ticket}")
    }
}
