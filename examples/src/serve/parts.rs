//! From the settings of `oudler serve` to its machines.

use oudler_runtimes::proto::bundle::{self, Parts};
use oudler_runtimes::proto::engine::{ConnectionCaps, EngineConfig};

use super::monitor;
use super::options::{Options, Part};
use crate::{feed, ogc, tarot, web};

impl Options {
    /// The machines that are to run.
    ///
    /// # Errors
    ///
    /// If settings contradict each other, or name a file or a host that cannot be found.
    pub fn parts(&self) -> anyhow::Result<Parts> {
        let shared = &self.shared;
        let upgrades = [(Part::Tarot, bundle::TAROT), (Part::Feed, bundle::FEED)];
        let upgrades: Vec<_> =
            upgrades.into_iter().filter(|&(part, _)| self.runs(part)).map(|(_, it)| it).collect();
        let registry = self.runs(Part::Ogc).then(|| ogc::serve::machine(&self.ogc, shared));
        let tarot = self.runs(Part::Tarot).then(|| tarot::serve::machine(&self.tarot, shared));
        let feed = self.runs(Part::Feed).then(|| feed::serve::machine(&self.feed, shared));
        Ok(Parts {
            registry: registry.transpose()?,
            announcer: ogc::serve::announcer(&self.ogc, shared)?,
            tarot: tarot.transpose()?,
            feed: feed.transpose()?,
            web: self.runs(Part::Web).then(|| web::machine(&self.web, shared, &upgrades)),
            monitor: self.metrics.map(|_| monitor::machine(&shared.trust)),
        })
    }

    /// The limits of the engine around them.
    pub fn engine_config(&self) -> EngineConfig {
        let config = self.shared.limits.apply(EngineConfig::default());
        // A proxy's connections are many clients', and each service counts those itself.
        let trust = self.shared.trust.union(&self.web.proxies(&self.shared));
        EngineConfig { connections: ConnectionCaps { trust, ..config.connections }, ..config }
    }
}
