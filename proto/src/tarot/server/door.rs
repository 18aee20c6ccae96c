//! The caps on connections, with a reserve for those who have a seat to go back to.

use core::net::IpAddr;
use core::time::Duration;

use crate::engine::{ConnectionCaps, Gate, Refusal};

/// How long a connection of the reserve has to show its ticket.
pub(super) const TICKET_TIMEOUT: Duration = Duration::from_secs(10);
/// The reserve is this part of the total, on top of it.
const RESERVE_DIVISOR: usize = 8;

#[derive(Debug)]
pub(super) struct Door {
    gate: Gate,
    reserve: Gate,
    /// A number that the operator has set for each address has no reserve.
    has_fixed_cap: bool,
}

/// How a connection got in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::tarot) enum Pass {
    Ordinary,
    /// Past the caps, and only to resume.
    Reserve,
}

impl Door {
    pub fn new(caps: &ConnectionCaps) -> Door {
        let total = caps.total / RESERVE_DIVISOR;
        Door {
            gate: Gate::new(caps.clone()),
            reserve: Gate::new(ConnectionCaps { total, ..caps.clone() }),
            has_fixed_cap: caps.per_address != ConnectionCaps::SHARE,
        }
    }

    pub fn admit(&mut self, ip: IpAddr) -> Result<Pass, Refusal> {
        match self.gate.admit(ip) {
            Ok(()) => Ok(Pass::Ordinary),
            Err(why) if self.has_fixed_cap => Err(why),
            Err(why) => self.reserve.admit(ip).map(|()| Pass::Reserve).map_err(|_| why),
        }
    }

    /// Makes a pass ordinary, if there is room by now.
    pub fn promote(&mut self, ip: IpAddr, pass: &mut Pass) -> Result<(), Refusal> {
        if *pass == Pass::Reserve {
            self.gate.admit(ip)?;
            self.reserve.release(ip);
            *pass = Pass::Ordinary;
        }
        Ok(())
    }

    pub fn release(&mut self, ip: IpAddr, pass: Pass) {
        match pass {
            Pass::Ordinary => self.gate.release(ip),
            Pass::Reserve => self.reserve.release(ip),
        }
    }
}
