//! Whether the facts that someone gives of a deal can all be true.

use super::{Cards, Contract, Outcome, Points, Side};

/// An oudler's worth above that of a low card, in half points.
const OUDLER: u8 = 8;

/// Why no deal has an [`Outcome`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Impossible {
    /// The pack has three oudlers.
    #[error("there are only three oudlers")]
    Oudlers,
    /// One side has fewer points than its oudlers count.
    #[error("with that many oudlers, the attack has from {0} to {1} points")]
    Points(Points, Points),
    /// This side took no trick, and has more than it could keep.
    #[error("with no trick, the {0} cannot have that many points or oudlers")]
    Chelem(Side),
    /// This side made the petit au bout with no oudler, or with no trick.
    #[error("the {0} cannot make the petit au bout without taking the petit, which is an oudler")]
    PetitAuBout(Side),
    /// The poignées hold this many cards.
    #[error("those poignées show {0} trumps, and the pack has 22 with the Excuse")]
    Poignees(usize),
}

impl Outcome {
    /// Looks for a contradiction between the facts, as given by hand. It finds none in a deal that
    /// was played, under any house rule.
    pub fn check(&self) -> Result<(), Impossible> {
        let lost = 3_u8.checked_sub(self.oudlers).ok_or(Impossible::Oudlers)?;
        let (least, most) = (Points(OUDLER * self.oudlers), Points(Points::ALL.0 - OUDLER * lost));
        require((least..=most).contains(&self.points), Impossible::Points(least, most))?;
        self.check_side(Side::Attack, self.oudlers, self.points.0 - least.0)?;
        self.check_side(Side::Defence, lost, most.0 - self.points.0)?;
        let shown = self.poignees.iter().map(|size| size.trumps(self.players)).sum();
        require(shown <= (Cards::ALL - Cards::PLAIN).len(), Impossible::Poignees(shown))
    }

    /// `halves` is what the side's cards count, with its oudlers as low cards.
    fn check_side(&self, side: Side, oudlers: u8, halves: u8) -> Result<(), Impossible> {
        let swept = self.all_tricks.is_some_and(|winner| winner != side);
        let took_petit = oudlers > 0 && !swept;
        require(took_petit || self.petit_au_bout != Some(side), Impossible::PetitAuBout(side))?;

        // With no trick it has at most the chien, the Excuse and a petit imprenable.
        let has_chien = (side == Side::Defence) == (self.contract == Contract::Contre);
        let (cards, discarded) = (self.players.chien_size(), self.contract.takes_chien());
        let kings_first = [9, 9, 9, 9, 7, 7, 7, 7, 5, 5].into_iter();
        let best = kings_first.skip(if discarded { 4 } else { 0 }).take(cards).sum();
        let kept = match (has_chien, discarded) {
            (false, _) => halves == 0 && oudlers < 3,
            (true, true) => halves <= best && oudlers < 3,
            (true, false) => halves <= best,
        };
        require(kept || !swept, Impossible::Chelem(side))
    }
}

fn require(holds: bool, otherwise: Impossible) -> Result<(), Impossible> {
    if holds { Ok(()) } else { Err(otherwise) }
}
