//! The tarot rows.

mod cards;
mod thinking;

use std::net::SocketAddr;

use super::Options;
use crate::TcpClient;

pub fn run(options: &Options) -> anyhow::Result<()> {
    cards::run(options)?;
    thinking::run(options)
}

/// Seats four people at a new `tarot` table. Each has read up to the first deal's `INFO_deal`.
fn seat_four(server: SocketAddr, id: &str) -> [TcpClient; 4] {
    let mut clients = [0, 1, 2, 3].map(|seat| {
        let mut client = TcpClient::connect(server);
        client.send(entry(seat, id));
        client.line_starting("INFO_live");
        client
    });
    clients.iter_mut().for_each(|client| drop(client.line_starting("INFO_deal")));
    clients
}

fn entry(seat: usize, id: &str) -> String {
    let way = if seat == 0 { "create tarot 4" } else { "join" };
    format!("SAY_nick player{seat}\nSAY_game {way} {id}\n")
}
