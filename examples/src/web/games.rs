//! The registry's list, as JSON. One answer takes a bounded time, however many games are listed.

use std::net::IpAddr;
use std::ops::ControlFlow;

use oudler_runtimes::proto::ogc::{Address, Game, Listing, Registry};
use oudler_runtimes::proto::web::{Query, Response, Status};
use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::wish::Wish;
use crate::ogc::json::GameJson;

/// The most games in one answer.
const MAX_GAMES: usize = 2000;
/// The most games that are looked at for one answer.
const MAX_SEEN: usize = 10_000;
/// The most bytes of games' text that are searched or written for one answer.
const MAX_TEXT: usize = 128 << 10;

pub fn list(query: &Query, registry: &Registry) -> Response {
    let wish = match Wish::parse(&query.query) {
        Ok(wish) => wish,
        Err(cause) => return Response::refusal(Status::BAD_REQUEST, cause),
    };
    let (mut listings, next) = find(&wish, registry, own_host(&query.host));
    listings.sort_unstable_by(|a, b| wish.order.compare(&a.game, &b.game).then(a.id.cmp(&b.id)));
    let games: Vec<_> = listings.iter().map(GameJson).collect();
    let json = match (wish.after, next) {
        (Some(_), _) => serde_json::to_vec(&Page { games, next }),
        (None, None) => serde_json::to_vec(&games),
        // A part of the list must never pass for the whole.
        (None, Some(_)) => {
            let cause = "too many games for one answer: add after=0, then follow each `next`";
            return Response::refusal(Status::UNPROCESSABLE_ENTITY, cause);
        }
    };
    Response::json(json.expect("text and numbers always make JSON"))
}

/// As many of the wanted games as the limits allow, and where to go on from.
fn find<'a>(
    wish: &Wish,
    registry: &'a Registry,
    own_host: Address<&'a [u8]>,
) -> (Vec<Listing<&'a [u8]>>, Option<u64>) {
    let (mut found, mut text, mut scratch) = (Vec::new(), 0, String::new());
    // Each tag asked for is another pass over each game's tags.
    let effort = MAX_SEEN / (1 + 4 * wish.tags);
    let next = registry.search(&wish.filter, wish.after.unwrap_or(0), effort, |listing| {
        if found.len() == MAX_GAMES || text >= MAX_TEXT {
            return ControlFlow::Break(());
        }
        text += wish.search_cost(&listing.game);
        if wish.is_met_by(&listing.game, &mut scratch) {
            let is_own = listing.host == Address::Registry;
            let listing = listing.reached_at(own_host);
            // Only now does such a game have a family.
            if !is_own || wish.filter.matches(&listing) {
                text += text_len(&listing.game);
                found.push(listing);
            }
        }
        ControlFlow::Continue(())
    });
    (found, next)
}

fn text_len(game: &Game<&[u8]>) -> usize {
    let data = game.data.unwrap_or_default();
    let fields = [game.game, game.version, game.name, game.net_type, game.status, game.tags, data];
    fields.iter().map(|field| field.len()).sum()
}

/// How the client named this machine: its `Host` header without the port.
fn own_host(header: &str) -> Address<&[u8]> {
    let host = match header.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next(),
        None => header.split(':').next(),
    };
    let host = host.filter(|host| (1..=255).contains(&host.len())).unwrap_or("localhost");
    host.parse::<IpAddr>().map_or(Address::Name(host.as_bytes()), Address::from)
}

struct Page<'a> {
    games: Vec<GameJson<'a, &'a [u8]>>,
    next: Option<u64>,
}

impl Serialize for Page<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Page", 2)?;
        fields.serialize_field("games", &self.games)?;
        fields.serialize_field("next", &self.next)?;
        fields.end()
    }
}
