//! The typed indices that join the server's layers, and the collections that they index.
//!
//! An index is a place in memory, and is used again once its value is gone. Ids, which games and
//! clients see, never are.

use alloc::vec::Vec;
use core::marker::PhantomData;
use core::ops;

use fixedbitset::FixedBitSet;
use slab::Slab;

pub trait Index: Copy + From<usize> + Into<usize> {}

macro_rules! indices {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl Index for $name {}

        impl From<usize> for $name {
            #[inline]
            fn from(index: usize) -> Self {
                $name(index as u32)
            }
        }

        impl From<$name> for usize {
            #[inline]
            fn from(index: $name) -> usize {
                index.0 as usize
            }
        }
    )*};
}

indices! {
    /// An entity in the store.
    EntityIndex;
    /// An interest group.
    GroupIndex;
    /// An entity's place in one interest group, by which Moves packets name it.
    Slot;
    /// A connected client in the replication layer.
    PeerIndex;
}

/// Owns values, and gives each an index.
pub struct Arena<I, T>(Slab<T>, PhantomData<I>);

impl<I: Index, T> Arena<I, T> {
    pub fn new() -> Self {
        Arena(Slab::new(), PhantomData)
    }

    pub fn insert_with(&mut self, value: impl FnOnce(I) -> T) -> I {
        let value = value(self.0.vacant_key().into());
        self.0.insert(value).into()
    }

    pub fn remove(&mut self, index: I) -> T {
        self.0.remove(index.into())
    }

    #[inline]
    pub fn get_mut(&mut self, index: I) -> Option<&mut T> {
        self.0.get_mut(index.into())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = &T> {
        self.0.iter().map(|(_, value)| value)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().map(|(_, value)| value)
    }
}

/// One layer's data about each value of an [`Arena`] that may belong to another layer.
pub struct Column<I, T>(Vec<T>, PhantomData<I>);

impl<I: Index, T: Default> Column<I, T> {
    pub fn new() -> Self {
        Column(Vec::new(), PhantomData)
    }

    /// The value at `index`, which is the default if the column has to grow to reach it.
    #[inline]
    pub fn entry(&mut self, index: I) -> &mut T {
        let index = index.into();
        if index >= self.0.len() {
            self.0.resize_with(index + 1, T::default);
        }
        &mut self.0[index]
    }

    #[inline]
    pub fn get(&self, index: I) -> Option<&T> {
        self.0.get(index.into())
    }

    pub fn as_slice(&self) -> &[T] {
        &self.0
    }
}

macro_rules! indexed {
    ($($collection:ident),*) => {$(
        impl<I: Index, T> ops::Index<I> for $collection<I, T> {
            type Output = T;

            #[inline]
            fn index(&self, index: I) -> &T {
                &self.0[index.into()]
            }
        }

        impl<I: Index, T> ops::IndexMut<I> for $collection<I, T> {
            #[inline]
            fn index_mut(&mut self, index: I) -> &mut T {
                &mut self.0[index.into()]
            }
        }
    )*};
}

indexed!(Arena, Column);

/// A bit set that grows as needed and knows its size, so that an empty one costs nothing to use.
#[derive(Default)]
pub struct IndexSet<I> {
    bits: FixedBitSet,
    len: usize,
    index: PhantomData<I>,
}

impl<I: Index> IndexSet<I> {
    /// Returns whether it is new.
    #[inline]
    pub fn insert(&mut self, index: I) -> bool {
        let index = index.into();
        if index >= self.bits.len() {
            self.bits.grow((index + 1).next_multiple_of(128));
        }
        let is_new = !self.bits.put(index);
        self.len += usize::from(is_new);
        is_new
    }

    /// Returns whether it was there.
    #[inline]
    pub fn remove(&mut self, index: I) -> bool {
        let present = self.contains(index);
        if present {
            self.bits.remove(index.into());
            self.len -= 1;
        }
        present
    }

    #[inline]
    pub fn contains(&self, index: I) -> bool {
        self.bits.contains(index.into())
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// In rising order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = I> {
        self.bits.ones().take(self.len).map(I::from)
    }

    /// The indices under `end` that it lacks.
    pub fn complement(&self, end: usize) -> impl Iterator<Item = I> {
        let all = self.bits.zeroes().chain(self.bits.len()..end);
        all.take_while(move |&index| index < end).map(I::from)
    }

    /// Its bits, lowest first.
    pub fn words(&self) -> &[usize] {
        self.bits.as_slice()
    }

    pub fn clear(&mut self) {
        if core::mem::take(&mut self.len) > 0 {
            self.bits.clear();
        }
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.bits.clone_from(&other.bits);
        self.len = other.len;
    }

    pub fn union_with(&mut self, other: &Self) {
        self.combine(other, FixedBitSet::union_with);
    }

    pub fn intersect_with(&mut self, other: &Self) {
        self.combine(other, FixedBitSet::intersect_with);
    }

    pub fn difference_with(&mut self, other: &Self) {
        if !other.is_empty() {
            self.combine(other, FixedBitSet::difference_with);
        }
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.bits.is_subset(&other.bits)
    }

    pub fn is_disjoint(&self, other: &Self) -> bool {
        self.bits.is_disjoint(&other.bits)
    }

    fn combine(&mut self, other: &Self, operation: fn(&mut FixedBitSet, &FixedBitSet)) {
        operation(&mut self.bits, &other.bits);
        self.len = self.bits.count_ones(..);
    }
}
