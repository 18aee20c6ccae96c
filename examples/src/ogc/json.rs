//! The one JSON form of a game.

use std::fmt::Display;
use std::net::SocketAddr;

use oudler_runtimes::proto::engine::Printable;
use oudler_runtimes::proto::ogc::{Listing, Origin};
use serde::ser::{Serialize, SerializeStruct, Serializer};

/// Serialises a listing, owned or borrowed, without copying it. Text is always valid: bytes that
/// are not UTF-8 are read as Latin-1.
pub struct GameJson<'a, B>(pub &'a Listing<B>);

impl<B: AsRef<[u8]>> Serialize for GameJson<'_, B> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (listing, game) = (self.0, self.0.game.borrowed());
        let origin = match listing.origin {
            Origin::Plain => "plain",
            Origin::Proven => "proven",
            Origin::Own => "registry",
        };
        let mut fields =
            serializer.serialize_struct("Game", 13 + usize::from(listing.also.is_some()))?;
        fields.serialize_field("id", &listing.id)?;
        fields.serialize_field("host", &Text(&listing.host))?;
        fields.serialize_field("port", &listing.port)?;
        if let Some(also) = listing.also {
            fields.serialize_field("also", &Also(also))?;
        }
        fields.serialize_field("game", &text(game.game))?;
        fields.serialize_field("version", &text(game.version))?;
        fields.serialize_field("name", &text(game.name))?;
        fields.serialize_field("net_type", &text(game.net_type))?;
        fields.serialize_field("status", &text(game.status))?;
        fields.serialize_field("players", &game.players)?;
        fields.serialize_field("max_players", &game.max_players)?;
        fields.serialize_field("data", &game.data.map(text))?;
        fields.serialize_field("tags", &Tags(listing))?;
        fields.serialize_field("origin", origin)?;
        fields.end()
    }
}

struct Also(SocketAddr);

impl Serialize for Also {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Also", 2)?;
        fields.serialize_field("host", &Text(self.0.ip()))?;
        fields.serialize_field("port", &self.0.port())?;
        fields.end()
    }
}

struct Text<T>(T);

fn text(bytes: &[u8]) -> Text<Printable<&[u8]>> {
    Text(Printable(bytes))
}

impl<T: Display> Serialize for Text<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

struct Tags<'a, B>(&'a Listing<B>);

impl<B: AsRef<[u8]>> Serialize for Tags<'_, B> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.game.tags().map(|(key, value)| (text(key), text(value))))
    }
}
