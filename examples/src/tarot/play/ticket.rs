//! The ways back to seats, kept for when the program is started again.

use std::fmt::Display;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Seek, Write};

use anyhow::Context;
use oudler_runtimes::proto::engine::Endpoint;
use oudler_runtimes::proto::tarot::wire::{Name, Ticket};

use super::errands::Errands;

use crate::common;

/// How many programs at once can keep a seat for one server and nick.
const SLOTS: usize = 8;

/// The oldest ticket is forgotten past so many.
const MAX_TICKETS: usize = 64;

/// The seats that are kept for the user at one server, with the latest used last.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Tickets(Vec<Ticket>);

impl Tickets {
    pub fn latest_first(&self) -> impl Iterator<Item = Ticket> {
        self.0.iter().rev().copied()
    }

    pub fn find(&self, table: Name) -> Option<Ticket> {
        self.latest_first().find(|ticket| ticket.table.matches(&table))
    }

    pub fn keep(&mut self, ticket: Ticket) {
        self.forget(ticket);
        self.0.push(ticket);
        self.0.drain(..self.0.len().saturating_sub(MAX_TICKETS));
    }

    pub fn forget(&mut self, ticket: Ticket) {
        self.0.retain(|&kept| kept != ticket);
    }
}

/// It is locked while its program runs, so that a second one does not take the first one's seat.
pub struct TicketFile(File);

impl TicketFile {
    pub fn open(server: &Endpoint, nick: Name) -> anyhow::Result<TicketFile> {
        let state = dirs::state_dir().or_else(dirs::data_local_dir);
        let folder = state.context("you have no state folder")?.join("oudler/seats");
        fs::create_dir_all(&folder)?;
        let path = |server: &dyn Display, slot| {
            let name = format!("{server}-{nick}").replace(|c: char| !c.is_alphanumeric(), "-");
            folder.join(format!("{name}.{slot}"))
        };
        // Seats follow a name when it moves, and start as those that were kept under its address.
        if !path(server, 1).exists()
            && let Ok(addr) = common::resolve(&server.to_string(), 0)
        {
            for slot in (1..=SLOTS).filter(|&slot| path(&addr, slot).exists()) {
                fs::hard_link(path(&addr, slot), path(server, slot))?;
            }
        }
        let mut options = OpenOptions::new();
        options.read(true).write(true).create(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        for slot in 1..=SLOTS {
            let file = options.open(path(server, slot))?;
            if file.try_lock().is_ok() {
                return Ok(TicketFile(file));
            }
        }
        anyhow::bail!("other programs hold every file in {}", folder.display())
    }

    pub fn load(&self) -> Tickets {
        let text = io::read_to_string(&self.0).unwrap_or_default();
        Tickets(text.lines().filter_map(|line| line.parse().ok()).collect())
    }

    /// Stores each set of tickets that it is sent.
    pub fn keep(self) -> io::Result<Errands<Tickets, ()>> {
        Errands::start("ticket", move |queue| {
            for why in queue.iter().filter_map(|tickets| self.store(&tickets).err()) {
                log::warn!("cannot keep your seat for a later run: {why}");
            }
        })
    }

    /// It is cut to length last, so that a crash or a full disk does not leave it empty.
    fn store(&self, tickets: &Tickets) -> io::Result<()> {
        let text: String = tickets.0.iter().map(|ticket| format!("{ticket}\n")).collect();
        let mut file = &self.0;
        file.rewind()?;
        file.write_all(text.as_bytes())?;
        file.set_len(text.len() as u64)
    }
}
