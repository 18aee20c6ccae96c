//! How much of a scarce thing one address may hold.

/// The most that one address may hold, of a `total` of which `used` is taken by all, itself
/// included.
///
/// That is a quarter of what is still free of the first half, and never under `least`. So a club
/// behind one router gets plenty while there is room, a hoarder stops at a tenth, and the second
/// half is kept for addresses that ask for little. Switches share their buffers this way, and call
/// it a dynamic threshold.
///
/// ```
/// use oudler_proto::engine::fair_share;
///
/// assert_eq!(fair_share(16_384, 0, 32), 2_048);
/// assert_eq!(fair_share(16_384, 6_000, 32), 548);
/// assert_eq!(fair_share(16_384, 9_000, 32), 32);
/// ```
pub fn fair_share(total: usize, used: usize, least: usize) -> usize {
    ((total / 2).saturating_sub(used) / 4).max(least)
}
