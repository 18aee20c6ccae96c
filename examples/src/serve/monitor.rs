//! Prometheus metrics and the health check, on a port of their own.

use oudler_runtimes::Control;
use oudler_runtimes::proto::bundle::{Bundle, Command};
use oudler_runtimes::proto::engine::{ConnectionCaps, Trust};
use oudler_runtimes::proto::web::{Answer, Asset, Config, Query, Response, Server, Status};
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use super::stores::Writers;
use crate::common;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// The loop that serves the games answers it, so any answer shows that the loop turns.
const HEALTH: Asset = Asset { path: "/health", content_type: "text/plain", body: b"ok\n" };

/// Registers fields of a machine's counts under their own names.
macro_rules! export {
    ($metrics:expr, $prefix:literal, $stats:expr,
        gauges { $($gauge:ident: $gauge_help:literal,)* }
        counters { $($counter:ident: $counter_help:literal,)* }
    ) => {
        if let Some(stats) = $stats {
            let metrics = $metrics.sub_registry_with_prefix($prefix);
            $(metrics.register(stringify!($gauge), $gauge_help, ConstGauge::new(stats.$gauge as i64));)*
            $(metrics.register(stringify!($counter), $counter_help, ConstCounter::new(stats.$counter));)*
        }
    };
}

pub fn machine(trust: &Trust) -> Server {
    let connections = ConnectionCaps { trust: trust.clone(), ..ConnectionCaps::default() };
    let (assets, proxies) = (vec![HEALTH], Trust::NONE);
    Server::new(Config { assets, connections, proxies, ..Config::default() })
}

pub fn answer(query: &Query, writers: &Writers, control: &mut Control<'_, Bundle>) {
    let response = if query.path == "/metrics" {
        let mut text = String::new();
        encode(&mut text, &metrics(writers, control)).expect("writing to a String cannot fail");
        Response { status: Status::OK, content_type: OPEN_METRICS, body: text.into_bytes().into() }
    } else {
        Response::refusal(Status::NOT_FOUND, "this port serves /metrics and /health")
    };
    control.command(Command::Monitor(Answer { conn: query.conn, response }));
}

fn metrics(writers: &Writers, control: &Control<'_, Bundle>) -> Registry {
    let (bundle, mut metrics) = (control.machine(), Registry::with_prefix("oudler"));
    let dropped = ConstCounter::new(common::dropped_log_lines());
    metrics.register("log_dropped_lines", "Log lines that standard error did not take", dropped);
    let mut registry = bundle.registry().map(|it| it.stats());
    registry.iter_mut().for_each(|it| it.saving_fails |= writers.registry_fails());
    let mut tarot = bundle.tarot().map(|it| it.stats());
    tarot.iter_mut().for_each(|it| it.saving_fails |= writers.tarot_fails());
    export!(metrics, "engine", Some(control.stats()),
        gauges {
            connections: "Connections held, on all ports",
        }
        counters {
            accepted: "Connections accepted",
            refused: "Connections refused by the engine's caps",
            too_slow: "Connections closed for not reading",
            bytes_in: "Bytes received",
            bytes_out: "Bytes sent",
        }
    );
    export!(metrics, "ogc", registry,
        gauges {
            games: "Games listed",
            plain_games: "Games listed in the plain dialect",
            subscribers: "Plain browsers subscribed",
            followers: "Proven browsers following",
            saving_fails: "1 while the games cannot be saved",
        }
        counters {
            changes: "Changes to the list",
            expired: "Games whose host fell silent",
            received: "Datagrams received",
            bytes_sent: "Bytes of lists and pushes",
            introductions: "NAT introductions made",
            refused: "Datagrams that were malformed or refused",
            challenged: "Requests that came without proof of address",
        }
    );
    export!(metrics, "feed", bundle.feed().map(|it| it.stats()),
        gauges {
            clients: "Clients connected",
            away: "Clients that dropped and may yet resume",
            entities: "Entities",
            views: "Distinct views",
        }
        counters {
            joins: "Clients admitted",
            resumes: "Connections that resumed a client",
            refusals: "Connections turned away",
            expulsions: "Connections closed as malformed, silent or too slow",
            ticks: "Ticks run",
            calls: "Moves, RPCs, claims and commands accepted",
            dropped: "Moves, RPCs, claims and commands dropped",
            bytes_sent: "Bytes of the world sent",
        }
    );
    export!(metrics, "tarot", tarot,
        gauges {
            clients: "Clients in the lobby, seated or watching",
            tables: "Tables open",
            waiting: "Tables that have closed and wait for their players",
            thoughts: "Bots' moves and hints being thought of",
            saving_fails: "1 while the tables cannot be saved",
        }
        counters {
            deals: "Deals ended, void ones included",
            moves: "Moves made by people and bots",
            timeouts: "Turns that ran out of time",
            refusals: "Lines and connections refused",
            misses: "Entries that found no such table or seat, a full table or an id taken",
            evictions: "Waiting tables removed for lack of room",
        }
    );
    export!(metrics, "web", bundle.web().map(|it| it.stats()),
        gauges {
            connections: "HTTP connections open",
        }
        counters {
            requests: "Requests, upgrades included",
            delayed: "Requests that waited for their address's rate",
            refused: "Requests and connections refused",
        }
    );
    metrics
}
