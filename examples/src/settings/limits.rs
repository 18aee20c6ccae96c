//! Each machine's limits and timers, by name.
//!
//! A configuration is taken apart whole, so a new field does not compile until it is named here:
//! as a setting, or after `except` if it is a flag's or is not the operator's to change.

use std::time::Duration;

use oudler_runtimes::proto::engine::{ConnectionCaps, EngineConfig, Limits, Rate};
use oudler_runtimes::proto::{feed, ogc, tarot, web};

use super::value::{PerAddress, Value};

type Fields<'a> = Vec<(String, Box<dyn Value + 'a>)>;

/// A machine's configuration, as a section of the file.
pub trait Section {
    fn fields(&mut self) -> Fields<'_>;
}

trait Tree {
    fn collect<'a>(&'a mut self, key: String, fields: &mut Fields<'a>);
}

macro_rules! leaves {
    ($($value:ty),*) => {$(
        impl Tree for $value {
            fn collect<'a>(&'a mut self, key: String, fields: &mut Fields<'a>) {
                fields.push((key, Box::new(self)));
            }
        }
    )*};
}

macro_rules! trees {
    ($($config:ty { $($field:ident)* } $(shares { $($share:ident)* })? $(except { $($other:ident)* })?;)*) => {$(
        impl Tree for $config {
            fn collect<'a>(&'a mut self, key: String, fields: &mut Fields<'a>) {
                let Self { $($field,)* $($($share,)*)? $($($other: _,)*)? } = self;
                $($field.collect(format!("{key}.{}", stringify!($field)), fields);)*
                $($(fields.push((format!("{key}.{}", stringify!($share)), Box::new(PerAddress($share))));)*)?
            }
        }
    )*};
}

macro_rules! sections {
    ($($name:ident: $config:ty),* $(,)?) => {
        /// Every section, as it is when nothing is set.
        #[derive(Default)]
        pub struct Defaults {
            $($name: $config,)*
        }

        impl Defaults {
            pub fn fields(&mut self) -> Fields<'_> {
                [$(self.$name.fields()),*].into_iter().flatten().collect()
            }
        }

        $(impl Section for $config {
            fn fields(&mut self) -> Fields<'_> {
                let mut fields = Vec::new();
                self.collect(stringify!($name).into(), &mut fields);
                fields
            }
        })*
    };
}

sections! {
    engine: EngineConfig,
    ogc: ogc::RegistryConfig,
    announcer: ogc::HostConfig,
    tarot: tarot::ServerConfig,
    feed: feed::demo::TagConfig,
    web: web::Config,
}

leaves!(bool, u8, u16, u32, usize, Duration, Option<Duration>, Rate);

/// The demo's own fields are flags, so its section is its server's.
impl Tree for feed::demo::TagConfig {
    fn collect<'a>(&'a mut self, key: String, fields: &mut Fields<'a>) {
        self.server.collect(key, fields);
    }
}

trees! {
    EngineConfig { connections linger max_datagrams_per_turn } except { limits dial_timeout };
    ConnectionCaps { total } shares { per_address } except { trust };
    Limits { max_message high_water max_backlog stall_timeout } except { pause_reading };

    ogc::RegistryConfig {
        plain proven fields pace trusted_pace repeat_memory push_pace max_window introductions
        waiting_lists token_life tombstones work_per_turn
    } except {
        trust accept_plain raised bans allowed_games mappings public_host bound_address first_id
    };
    ogc::Allowance { games subscribers new_games bytes game_life subscription_life };
    ogc::Quota { total } shares { per_address per_site };
    ogc::Budget { total per_address per_site };
    ogc::FieldLimits { plain_datagram game version name net_type data tags };
    ogc::HostConfig { heartbeat fallback_after pace fields max_visitors } except {
        registries names bound_address
    };

    tarot::ServerConfig {
        connections limits requests chat watchers_chat lobby_silence lobby_stay max_tables
        max_waiting waiting_memory max_watchers sheet_rows absence reservation redial regroup
        idle_table crossing max_thoughts thinking_timeout bot_pace
    } shares { tables_per_address } except { turn_clock thinkers deals shuffle_seed };

    feed::ServerConfig {
        connections handshake_timeout ping_interval pong_timeout grace requests max_backlog tick
        rewind max_entities
    } except { budget scale bounds first_id view view_margin cell_size };

    web::Config { connections requests queries max_request max_response timeout idle_timeout }
        except { assets upgrades allowed_origins proxies };
}
