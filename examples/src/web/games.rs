//! The registry's list, as JSON.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use oudler_runtimes::proto::ogc::Registry;
use oudler_runtimes::proto::web::{Query, Response, Status};

use crate::ogc::json::GameJson;

const MAX_GAMES: usize = 1000;

pub fn list(query: &Query, registry: &Registry) -> Response {
    let asked = query.host.parse::<SocketAddr>().map(|addr| addr.ip());
    let asked = asked.unwrap_or(IpAddr::V4(Ipv4Addr::LOCALHOST));
    let games: Vec<_> = registry.games(asked).take(MAX_GAMES).collect();
    let games: Vec<_> = games.iter().map(GameJson).collect();
    serde_json::to_vec(&games).map_or_else(
        |error| Response::refusal(Status::INTERNAL_SERVER_ERROR, error),
        Response::json,
    )
}
