//! The way back to a seat, kept for when the program is started again.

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

    pub fn load(&self) -> Option<Ticket> {
        io::read_to_string(&self.0).ok()?.trim().parse().ok()
    }

    /// Stores each ticket that it is sent.
    pub fn keep(self) -> io::Result<Errands<Option<Ticket>, ()>> {
        Errands::start("ticket", move |tickets| {
            for why in tickets.iter().filter_map(|ticket| self.store(ticket).err()) {
                log::warn!("cannot keep your seat for a later run: {why}");
            }
        })
    }

    fn store(&self, ticket: Option<Ticket>) -> io::Result<()> {
        let mut file = &self.0;
        file.set_len(0)?;
        file.rewind()?;
        ticket.map_or(Ok(()), |ticket| file.write_all(format!("{ticket}\n").as_bytes()))
    }
}
