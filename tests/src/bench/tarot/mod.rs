//! The tarot rows.

mod cards;
mod script;
mod thinking;

use std::net::SocketAddr;

use super::Options;
use crate::TcpClient;

pub use self::cards::in_memory;

pub fn run(options: &Options) {
    cards::run(options);
    thinking::run(options);
}

/// Seats four people at each of some new tables of a kind. Each has read up to the first deal's
/// `INFO_deal`.
fn seat_fours(server: SocketAddr, kind: &str, ids: &[String]) -> Vec<[TcpClient; 4]> {
    // A seat's token waits for the store, so all tables fill together.
    let [firsts, seconds, thirds, fourths] = [0, 1, 2, 3].map(|seat| {
        let mut clients: Vec<_> = ids.iter().map(|_| TcpClient::connect(server)).collect();
        clients.iter_mut().zip(ids).for_each(|(client, id)| client.send(entry(seat, kind, id)));
        clients.iter_mut().for_each(|client| drop(client.line_starting("INFO_live")));
        clients
    });
    let fours = firsts.into_iter().zip(seconds).zip(thirds).zip(fourths);
    let mut tables: Vec<_> = fours.map(|(((a, b), c), d)| [a, b, c, d]).collect();
    tables.iter_mut().flatten().for_each(|client| drop(client.line_starting("INFO_deal")));
    tables
}

fn entry(seat: usize, kind: &str, id: &str) -> String {
    let way = if seat == 0 { format!("create {kind} 4") } else { "join".into() };
    format!("SAY_nick player{seat}\nSAY_game {way} {id}\n")
}
