//! Opening the sockets of `oudler serve`.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;

use anyhow::{anyhow, ensure};
use oudler_runtimes::Node;
use oudler_runtimes::proto::bundle::{self, Bundle, Command};
use oudler_runtimes::proto::engine::{Framing, Service};
use oudler_runtimes::proto::ogc::{Game, HostConfig, RegistryConfig};
use oudler_runtimes::proto::{feed, tarot, web};

use super::options::{Options, Part};
use crate::ogc::serve::net_type;
use crate::ogc::{FEED_GAME, TAROT_GAME};

struct Listener {
    part: Part,
    name: &'static str,
    scheme: &'static str,
    service: Service,
    port: u16,
    /// `None` for datagrams.
    framing: Option<Framing>,
    /// What it is listed as.
    game: Option<&'static str>,
}

/// Opens a socket for each service, has the game servers listed, and returns the lines to print.
pub fn open(node: &mut Node<Bundle>, options: &Options) -> anyhow::Result<Vec<String>> {
    let ip = options.shared.bind;
    let mut lines = Vec::new();
    for listener in listeners(options).into_iter().filter(|it| options.runs(it.part)) {
        let Listener { name, scheme, service, .. } = listener;
        let wanted = SocketAddr::new(ip, listener.port);
        let bound = match listener.framing {
            Some(framing) => node.listen(wanted, service, framing),
            None => node.bind(wanted, service),
        };
        let addr =
            bound.map_err(|error| explain(name, wanted, &format!("--{name}-port"), &error))?;
        if let Some(game) = listener.game {
            let game = listing(game, options)?;
            let advert = Command::Advertise { service, port: addr.port(), game };
            node.handle().send(advert).map_err(|error| anyhow!("{error}"))?;
        }
        lines.push(format!("{name} {scheme}://{addr}"));
    }
    if let Some(wanted) = options.metrics {
        let bound = node.listen(wanted, bundle::MONITOR, web::FRAMING);
        let addr = bound.map_err(|error| explain("metrics", wanted, "--metrics", &error))?;
        lines.push(format!("metrics http://{addr}"));
    }
    // A registry lists the address that an announcement comes from, so it must be the served one.
    if !ip.is_unspecified() && options.ogc.announces() {
        node.bind(SocketAddr::new(ip, 0), bundle::ANNOUNCER)?;
    }
    Ok(lines)
}

fn listeners(options: &Options) -> [Listener; 4] {
    [
        Listener {
            part: Part::Ogc,
            name: "ogc",
            scheme: "udp",
            service: bundle::OGC,
            port: options.ogc.ogc_port,
            framing: None,
            game: None,
        },
        Listener {
            part: Part::Tarot,
            name: "tarot",
            scheme: "tcp",
            service: bundle::TAROT,
            port: options.tarot.tarot_port,
            framing: Some(tarot::FRAMING),
            game: Some(TAROT_GAME),
        },
        Listener {
            part: Part::Feed,
            name: "feed",
            scheme: "tcp",
            service: bundle::FEED,
            port: options.feed.feed_port,
            framing: Some(feed::FRAMING),
            game: Some(FEED_GAME),
        },
        Listener {
            part: Part::Web,
            name: "web",
            scheme: "http",
            service: bundle::WEB,
            port: options.web.web_port,
            framing: Some(web::FRAMING),
            game: None,
        },
    ]
}

fn listing(game: &str, options: &Options) -> anyhow::Result<Game> {
    let (name, limits) = (options.shared.name.trim(), &options.shared.limits);
    let listers = [
        options.runs(Part::Ogc).then(|| limits.apply(RegistryConfig::default()).fields),
        options.ogc.announces().then(|| limits.apply(HostConfig::default()).fields),
    ];
    for room in listers.into_iter().flatten().map(|fields| fields.name) {
        ensure!(name.len() <= room, "a listing's name has at most {room} bytes; shorten --name");
    }
    Ok(Game {
        version: env!("CARGO_PKG_VERSION").into(),
        name: name.into(),
        net_type: net_type(&options.shared).into(),
        status: "open".into(),
        ..Game::new(game)
    })
}

fn explain(name: &str, addr: SocketAddr, flag: &str, error: &io::Error) -> anyhow::Error {
    let cause = match error.kind() {
        ErrorKind::AddrInUse => {
            format!("the port is in use; stop what holds it, or choose another with {flag}")
        }
        ErrorKind::AddrNotAvailable => "this machine has no such address to bind".into(),
        ErrorKind::PermissionDenied => {
            format!("not permitted; choose a port above 1023 with {flag}")
        }
        _ => error.to_string(),
    };
    anyhow!("cannot serve {name} on {addr}: {cause}")
}
