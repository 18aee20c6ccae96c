//! What a game declares, as constants that both sides share. What is not declared is denied.

use alloc::vec::Vec;
use core::any::TypeId;
use core::marker::PhantomData;

use super::Data;
use super::wire::{FIRST_GAME_COMMAND, MAX_DATA, MOVE};
use crate::engine::Rate;

/// A kind of entity, and what may be done with it.
///
/// Each template counts its RPCs and properties from 0, so an id means nothing by itself. Each
/// declaration therefore names the templates that it belongs to, by their numbers, and is never
/// taken for that of another template.
///
/// ```
/// use oudler_proto::engine::Rate;
/// use oudler_proto::feed::{Audience, Caller, Property, Rpc, Template};
///
/// const CAR_ID: u32 = 7;
/// const HONK: Rpc<u8> = Rpc::new(&[CAR_ID], 0, Caller::Owner, Audience::All).rate(Rate::new(2, 1));
/// const FUEL: Property<f32> = Property::new(&[CAR_ID], 0).owner_only();
/// const CAR: Template = Template::new(CAR_ID).steerable().with(&[HONK.rule(), FUEL.rule()]);
/// ```
///
/// A template cannot list what belongs to another:
///
/// ```compile_fail,E0080
/// # use oudler_proto::feed::{Property, Template};
/// const FUEL: Property<f32> = Property::new(&[7], 0);
/// const HORSE: Template = Template::new(8).with(&[FUEL.rule()]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Template {
    pub(super) id: u32,
    rules: &'static [Rule],
    pub(super) steering: Option<Rate>,
    pub(super) claimable: bool,
    pub(super) outlives_owner: bool,
    pub(super) rewindable: bool,
}

impl Template {
    /// An entity that only the server moves, and that is destroyed when its owner leaves.
    pub const fn new(id: u32) -> Template {
        let (claimable, outlives_owner, rewindable) = (false, false, false);
        Template { id, rules: &[], steering: None, claimable, outlives_owner, rewindable }
    }

    /// Declares its RPCs and properties.
    ///
    /// # Panics
    ///
    /// If one does not name this template, or two RPCs or two properties share an id. In a
    /// constant, that is an error when it is compiled.
    pub const fn with(mut self, rules: &'static [Rule]) -> Template {
        let mut index = 0;
        while index < rules.len() {
            assert!(rules[index].belongs_to(self.id), "a declaration does not name this template");
            index += 1;
        }
        Rule::assert_distinct(rules);
        self.rules = rules;
        self
    }

    /// Lets its owner move it, 120 times a second.
    pub const fn steerable(self) -> Template {
        self.steerable_at(Rate::new(240, 120))
    }

    /// Lets its owner move it, that often.
    pub const fn steerable_at(self, rate: Rate) -> Template {
        Template { steering: Some(rate), ..self }
    }

    /// Lets a viewer [ask](super::Game::may_claim) to own it, and its owner give it back.
    pub const fn claimable(self) -> Template {
        Template { claimable: true, ..self }
    }

    /// Has it return to the server when its owner leaves.
    pub const fn outlives_owner(self) -> Template {
        Template { outlives_owner: true, ..self }
    }

    /// Has the server remember its past poses, for [`Entity::pose_at`](super::Entity::pose_at).
    pub const fn rewindable(self) -> Template {
        Template { rewindable: true, ..self }
    }

    /// The number by which clients know it.
    pub const fn id(&self) -> u32 {
        self.id
    }

    pub(super) fn rule(&self, kind: Kind, id: u8) -> Option<&'static Rule> {
        self.rules.iter().find(|rule| rule.kind == kind && rule.id == id)
    }

    /// This template's own copy of a declaration, if it lists it.
    pub(super) fn declared(&self, wanted: &Rule) -> Option<&'static Rule> {
        let rule = self.rule(wanted.kind, wanted.id)?;
        (wanted.belongs_to(self.id) && rule.is_like(wanted)).then_some(rule)
    }
}

/// Who may make a call. The server always may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    /// No client.
    Server,
    /// The entity's owner.
    Owner,
    /// Any client that sees the entity.
    Viewer,
}

/// Who is told of a call, among the clients that see the entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// No client.
    Server,
    /// The entity's owner.
    Owner,
    /// All but the caller, or for the server's own call, all but the owner.
    Others,
    /// All of them.
    All,
}

/// An [`Rpc`], a [`Property`] or a [`Command`] without its type, so that they fit in one list.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// The numbers of the templates that it belongs to. A command has none.
    templates: &'static [u32],
    pub(super) kind: Kind,
    pub(super) id: u8,
    pub(super) caller: Caller,
    pub(super) audience: Audience,
    pub(super) rate: Rate,
    pub(super) max_len: usize,
    carries: TypeId,
    check: fn(&[u8]) -> bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Rpc,
    Property,
    Command,
}

impl Rule {
    const fn new<T: Data + ?Sized>(
        templates: &'static [u32],
        kind: Kind,
        id: u8,
        caller: Caller,
        audience: Audience,
    ) -> Rule {
        let (rate, carries) = (Rate::new(40, 20), TypeId::of::<T>());
        let check = |bytes: &[u8]| T::read(bytes).is_some();
        Rule { templates, kind, id, caller, audience, rate, max_len: 1024, carries, check }
    }

    /// Panics if two rules of one kind share an id.
    pub(super) const fn assert_distinct(rules: &[Rule]) {
        let (mut taken, mut index) = ([[false; 256]; 3], 0);
        while index < rules.len() {
            let Rule { kind, id, .. } = rules[index];
            assert!(!taken[kind as usize][id as usize], "an id is declared twice");
            taken[kind as usize][id as usize] = true;
            index += 1;
        }
    }

    pub(super) const fn belongs_to(&self, template: u32) -> bool {
        let mut index = 0;
        while index < self.templates.len() && self.templates[index] != template {
            index += 1;
        }
        index < self.templates.len()
    }

    /// Whether it has the same id, type and rights. A list may give a rule its own rate or length.
    pub(super) fn is_like(&self, other: &Rule) -> bool {
        let identity = |it: &Rule| (it.kind, it.id, it.carries, it.caller, it.audience);
        identity(self) == identity(other)
    }

    pub(super) fn is_owner_only(&self) -> bool {
        self.audience == Audience::Owner
    }

    pub(super) fn accepts(&self, data: &[u8]) -> bool {
        data.len() <= self.max_len && (self.check)(data)
    }

    /// Replaces `buf` with `value`, and says whether it is short enough.
    pub(super) fn write<T: Data + ?Sized>(&self, value: &T, buf: &mut Vec<u8>) -> bool {
        buf.clear();
        value.write(buf);
        buf.len() <= self.max_len
    }
}

macro_rules! typed_rules {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<T: ?Sized>(Rule, PhantomData<fn(&T)>);

        impl<T: ?Sized> $name<T> {
            /// Allows its data that many bytes, in place of 1,024.
            ///
            /// # Panics
            ///
            /// If that would not fit a packet.
            pub const fn max_len(mut self, bytes: usize) -> Self {
                assert!(bytes <= MAX_DATA, "longer than a packet");
                self.0.max_len = bytes;
                self
            }

            /// Its id.
            pub const fn id(self) -> u8 {
                self.0.id
            }

            /// Its entry in a list of declarations.
            pub const fn rule(self) -> Rule {
                self.0
            }
        }

        impl<T: ?Sized> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T: ?Sized> Copy for $name<T> {}
    )*};
}

typed_rules! {
    /// A method of an entity, whose arguments are a `T`.
    Rpc;
    /// A replicated value of an entity, which only the server sets.
    Property;
    /// An order that belongs to no entity, and carries a `T`. Version 1 has none.
    Command;
}

impl<T: Data + ?Sized> Rpc<T> {
    /// An RPC of the [templates](Template) with those numbers, which a client may call 20 times a
    /// second, in bursts of 40.
    ///
    /// # Panics
    ///
    /// If `id` is 240 or more.
    pub const fn new(
        templates: &'static [u32],
        id: u8,
        caller: Caller,
        audience: Audience,
    ) -> Self {
        assert!(id < MOVE, "RPC ids from 240 are the protocol's");
        Rpc(Rule::new::<T>(templates, Kind::Rpc, id, caller, audience), PhantomData)
    }

    /// How often it may be called: on each entity by its owner, or on all of a template by each
    /// viewer.
    pub const fn rate(mut self, rate: Rate) -> Self {
        self.0.rate = rate;
        self
    }
}

impl<T: Data + ?Sized> Property<T> {
    /// A property of the [templates](Template) with those numbers, which all viewers get.
    pub const fn new(templates: &'static [u32], id: u8) -> Self {
        Property(
            Rule::new::<T>(templates, Kind::Property, id, Caller::Server, Audience::All),
            PhantomData,
        )
    }

    /// Keeps it for the entity's owner.
    pub const fn owner_only(mut self) -> Self {
        self.0.audience = Audience::Owner;
        self
    }
}

impl<T: Data + ?Sized> Command<T> {
    /// A command of the server's. Clients may send it if it is among
    /// [`Game::COMMANDS`](super::Game::COMMANDS), 20 times a second, in bursts of 40.
    ///
    /// # Panics
    ///
    /// If `id` is under 128.
    pub const fn new(id: u8) -> Self {
        assert!(id >= FIRST_GAME_COMMAND, "command ids under 128 are the protocol's");
        Command(
            Rule::new::<T>(&[], Kind::Command, id, Caller::Viewer, Audience::Server),
            PhantomData,
        )
    }

    /// How often each client may send it.
    pub const fn rate(mut self, rate: Rate) -> Self {
        self.0.rate = rate;
        self
    }
}
