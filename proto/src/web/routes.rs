//! What each path leads to.

use alloc::vec::Vec;

use siphasher::sip::SipHasher13;

use super::request::Request;
use super::response::ResponseOptions;
use super::{Asset, Config, Query, Response, Status, Upgrade};
use crate::engine::ConnId;

/// What a request leads to, once its turn has come.
#[derive(Debug)]
pub(super) enum Action {
    Respond(Response),
    Ask(Query),
    /// With the head of the answer, still open for more headers.
    Upgrade(Upgrade, Vec<u8>),
}

#[derive(Debug)]
pub(super) struct Routes {
    /// Each asset's entity tag.
    tags: Vec<u64>,
}

impl Routes {
    pub fn new(assets: &[Asset]) -> Routes {
        Routes { tags: assets.iter().map(|asset| SipHasher13::new().hash(asset.body)).collect() }
    }

    /// Gives the action or the refusal, and fills in how either is to be sent.
    pub fn route(
        &self,
        conn: ConnId,
        request: &Request<'_>,
        config: &Config,
        options: &mut ResponseOptions,
    ) -> Result<Action, Response> {
        let target = request.check()?;
        let is_allowed = request.is_from_allowed_origin(target.host, &config.allowed_origins);
        options.cross_origin = is_allowed && request.has_origin();
        if request.wants_websocket() {
            let upgrade = config.upgrades.iter().find(|upgrade| upgrade.path == target.path);
            let upgrade = *upgrade.ok_or_else(Response::not_found)?;
            if !is_allowed {
                let cause = "pages of that origin may not connect";
                return Err(Response::refusal(Status::FORBIDDEN, cause));
            }
            return Ok(Action::Upgrade(upgrade, request.accept_websocket()?));
        }
        let Some(index) = config.assets.iter().position(|asset| asset.path == target.path) else {
            let (path, query, host) = (target.path.into(), target.query.into(), target.host.into());
            return Ok(Action::Ask(Query { conn, path, query, host }));
        };
        let (Asset { content_type, body, .. }, tag) = (config.assets[index], self.tags[index]);
        if !request.accepts(tag) {
            return Err(Response::refusal(Status::PRECONDITION_FAILED, "the file has changed"));
        }
        options.tag = Some(tag);
        let status = if request.is_cached(tag) { Status::NOT_MODIFIED } else { Status::OK };
        Ok(Action::Respond(Response { status, content_type, body: body.into() }))
    }
}
