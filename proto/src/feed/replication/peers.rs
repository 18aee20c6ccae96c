//! All peers: by group, and in the order in which they wait to catch up.

use alloc::collections::VecDeque;

use tinyvec::TinyVec;

use super::peer::Peer;
use crate::feed::index::{Arena, Column, GroupIndex, IndexSet, PeerIndex};

pub struct Peers {
    pub all: Arena<PeerIndex, Peer>,
    pub dirty: DirtyQueue,
    by_group: Column<GroupIndex, TinyVec<[PeerIndex; 4]>>,
}

/// The peers that may have something to be sent. Each waits at most once.
#[derive(Default)]
pub struct DirtyQueue {
    order: VecDeque<PeerIndex>,
    waiting: IndexSet<PeerIndex>,
}

impl Peers {
    pub fn new() -> Peers {
        Peers { all: Arena::new(), dirty: DirtyQueue::default(), by_group: Column::new() }
    }

    pub fn count_in(&self, group: GroupIndex) -> usize {
        self.by_group[group].len()
    }

    #[inline]
    pub fn for_each_in(
        &mut self,
        group: GroupIndex,
        mut each: impl FnMut(&mut Peer, &mut DirtyQueue),
    ) {
        for &peer in self.by_group[group].as_slice() {
            each(&mut self.all[peer], &mut self.dirty);
        }
    }

    pub fn set_group(&mut self, index: PeerIndex, group: Option<GroupIndex>) {
        if let Peer { group: Some(old), place, .. } = self.all[index] {
            self.by_group[old].swap_remove(place);
            if let Some(&displaced) = self.by_group[old].get(place) {
                self.all[displaced].place = place;
            }
        }
        self.all[index].group = group;
        if let Some(peers) = group.map(|group| self.by_group.entry(group)) {
            self.all[index].place = peers.len();
            peers.push(index);
        }
    }
}

impl DirtyQueue {
    #[inline]
    pub fn mark(&mut self, peer: &Peer) {
        if self.waiting.insert(peer.recipient.index) {
            self.order.push_back(peer.recipient.index);
        }
    }

    /// The peer may have gone since it was marked.
    pub fn pop(&mut self) -> Option<PeerIndex> {
        self.order.pop_front().inspect(|&peer| _ = self.waiting.remove(peer))
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }
}
