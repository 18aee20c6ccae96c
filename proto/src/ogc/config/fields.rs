//! How long a game's text may be.

use crate::ogc::{Field, Filter, Game, Refusal};

/// The longest fields, in bytes. Whatever they allow, a game must fit in one datagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldLimits {
    /// A whole datagram of the plain dialect.
    pub plain_datagram: usize,
    /// Game.
    pub game: usize,
    /// Version.
    pub version: usize,
    /// NetName.
    pub name: usize,
    /// NetType.
    pub net_type: usize,
    /// Data.
    pub data: usize,
    /// All tags, with what separates them.
    pub tags: usize,
}

impl Default for FieldLimits {
    fn default() -> Self {
        let (game, version, name, net_type) = (64, 32, 64, 32);
        FieldLimits { plain_datagram: 512, game, version, name, net_type, data: 128, tags: 256 }
    }
}

impl FieldLimits {
    /// What a page has left for text, past its header, every number and the longest host name.
    const ALL_TEXT: usize = 840;

    /// Says whether a registry with these limits would take `game`.
    pub fn check<B: AsRef<[u8]>>(&self, game: &Game<B>) -> Result<(), Refusal> {
        let game = game.borrowed();
        if game.game.trim_ascii().is_empty() {
            return Err(Refusal::NoGame);
        }
        Self::check_lengths(&[
            (Field::Game, game.game, self.game),
            (Field::Version, game.version, self.version),
            (Field::NetName, game.name, self.name),
            (Field::NetType, game.net_type, self.net_type),
            (Field::Data, game.data.unwrap_or_default(), self.data),
            (Field::Tags, game.tags, self.tags),
        ])
    }

    /// Says whether a registry with these limits would take `filter`.
    pub fn check_filter<B: AsRef<[u8]>>(&self, filter: &Filter<B>) -> Result<(), Refusal> {
        let filter = filter.borrowed();
        Self::check_lengths(&[
            (Field::Game, filter.game.unwrap_or_default(), self.game),
            (Field::Version, filter.version.unwrap_or_default(), self.version),
            (Field::Tags, filter.tags, self.tags),
        ])
    }

    fn check_lengths(fields: &[(Field, &[u8], usize)]) -> Result<(), Refusal> {
        if let Some(&(field, ..)) = fields.iter().find(|(_, text, limit)| text.len() > *limit) {
            return Err(Refusal::TooLong(field));
        }
        if fields.iter().map(|(_, text, _)| text.len()).sum::<usize>() > Self::ALL_TEXT {
            return Err(Refusal::TooLong(Field::Message));
        }
        Ok(())
    }
}
