//! The tarot server and its store, players and a watcher, and the codec of their lines.

#![no_main]

use std::cell::Cell;
use std::time::Duration;

use arbitrary::Arbitrary;
use oudler_fuzz::{Edit, Fault, Rig, Store, Text, encoded};
use oudler_proto::engine::{Endpoint, Seed, Service};
use oudler_proto::tarot::bot::{self, Budget, Level};
use oudler_proto::tarot::rules::{HouseRules, Players};
use oudler_proto::tarot::wire::{ClientLine, Entry, Kind, ServerLine, Setup};
use oudler_proto::tarot::*;

#[rustfmt::skip]
const WORDS: &[&[u8]] = &[
    b" ", b"- ", b"t ", b"SAY_card ", b"SAY_bid ", b"SAY_announce ", b"SAY_chien ", b"SAY_nick ",
    b"SAY_play_again ", b"SAY_game ", b"SAY_bots", b"SAY_leave", b"SAY_chat ", b"ASK_game_list ",
    b"ASK_hint", b"ASK_ping", b"create ", b"join ", b"watch ", b"resume ", b"tarot ", b"casual ",
    b"solo ", b"private ", b"misere ", b"petit_imprenable ", b"level=easy ", b"PASSE ", b"PRISE ",
    b"GARDE ", b"SANS ", b"CONTRE ", b"NONE ", b"CALL ", b"CHELEM ", b"POIGNEE ", b"MISERE ",
    b"TRUMPS ", b"HEADS ", b"YES ", b"NO ", b"PERSON ", b"BOT ", b"AWAY ", b"card ", b"bid ",
    b"call ", b"chien ", b"chelem ", b"poignee ", b"play_again ", b"INFO_cards_on_board ",
    b"INFO_order ", b"INFO_choices ", b"ASK_card", b"ASK_bid", b"ASK_announce", b"ASK_chien",
    b"ASK_play_again", b"ASK_nick", b"ASK_game", b"INFO_end_of_turn ", b"INFO_trick_winner ",
    b"INFO_deal ", b"INFO_cards_in_hand ", b"INFO_petit_sec ", b"INFO_bids ", b"INFO_taker ",
    b"INFO_announce ", b"INFO_chien ", b"INFO_chien_is_valid ", b"INFO_trumps_in_chien ",
    b"INFO_partner ", b"INFO_tricks ", b"INFO_table ", b"INFO_clock ", b"INFO_timeout ",
    b"INFO_hint ", b"INFO_game_stopped ", b"INFO_replaced", b"INFO_live", b"ERROR limit ",
    b"ERROR no_table ", b"\x1b[2J", b"e\xcc\x81", b"\xe2\x80\xae", b"\xc2\x85", b"\n", b"seat ",
    b"move ", b"hand ", b"deal ", b"sheet ", b"2147483647 ", b"4294967295 ",
    b"standby ", b"stand_in ",
];

#[derive(Arbitrary, Debug)]
enum Step {
    Wait(u8),
    Fault(Fault),
    /// A player goes to the table.
    Go(u8, Option<(u8, u8, [bool; 3])>),
    /// Whoever is asked moves, so many times.
    Play(u8),
    Say(u8, Command),
    Restart(bool, Option<(u8, Edit)>),
}

#[derive(Arbitrary, Debug)]
enum Command {
    Nick(Text),
    List(Text),
    Chat(Text),
    PlayAgain(bool),
    Hint,
    Bots,
    Leave,
}

libfuzzer_sys::fuzz_target!(|steps: Vec<Step>| run(steps));

fn run(steps: Vec<Step>) {
    let (mut rig, mut store, runs) = (Rig::new(WORDS, check_codec), Store::default(), Cell::new(0));
    let new = || Server::new(config(), Seed::from_number(runs.replace(runs.get() + 1)));
    let server = rig.add([192, 0, 2, 1], store.restore(new, None, WORDS));
    let addr = rig.world.listen(server, PORT, Service::MAIN, FRAMING);
    let players = ["Ann", "Bob", "Cy"].map(|nick| {
        let config = PlayerConfig::new(Endpoint::tcp(addr, FRAMING), nick.parse().unwrap());
        rig.add([10, 0, 0, 1], Player::new(config, Seed::from_number(1)))
    });
    let player = |number: u8| players[usize::from(number) % players.len()];

    let mut moves = 0;
    for step in steps {
        match step {
            Step::Wait(span) => rig.wait(span),
            Step::Fault(fault) => rig.inject(fault),
            Step::Go(number, setup) => rig.world.command(player(number), go(setup)),
            Step::Play(count) => moves = count % 32,
            Step::Say(number, command) => {
                command.spell().into_iter().for_each(|it| rig.world.command(player(number), it));
            }
            Step::Restart(cleanly, damage) => {
                if cleanly {
                    rig.world.stop(server);
                    rig.wait(0);
                }
                rig.world.events(server).into_iter().for_each(|it| _ = serve(it, &mut store));
                rig.restart(server, store.restore(new, damage, WORDS));
            }
        }
        for left in (0..=std::mem::take(&mut moves)).rev() {
            rig.wait(24);
            for event in rig.world.events(server) {
                serve(event, &mut store).into_iter().for_each(|it| rig.world.command(server, it));
            }
            for host in players {
                rig.world.events(host).iter().for_each(check_printable);
                let known = rig.world.machine(host).machine.knowledge().filter(|_| left > 0);
                let decide = |known| bot::decide(known, Level::Hard, Budget(40), left.into());
                if let Some(action) = known.and_then(decide) {
                    rig.world.command(host, PlayerCommand::Act(action));
                }
            }
        }
    }
}

fn config() -> ServerConfig {
    let turn_clock = Some(Duration::from_secs(3));
    ServerConfig { turn_clock, thinkers: 0, sheet_rows: 2, ..ServerConfig::default() }
}

fn serve(event: ServerEvent, store: &mut Store) -> Option<ServerCommand> {
    let ServerEvent::Save(save) = event else { return None };
    Some(store.save(&save).into())
}

fn go(setup: Option<(u8, u8, [bool; 3])>) -> PlayerCommand {
    let id = "t".parse().unwrap();
    let Some((kind, players, [misere, petit_imprenable, private])) = setup else {
        return PlayerCommand::Go(Entry::Watch(id).into());
    };
    let kind = [Kind::Solo, Kind::Casual, Kind::Tarot][usize::from(kind) % 3];
    let plain = Setup::new(kind, Players::ALL[usize::from(players) % 3]);
    let setup = Setup { rules: HouseRules { misere, petit_imprenable }, private, ..plain };
    PlayerCommand::Go(Destination::JoinOrCreate(id, setup))
}

impl Command {
    fn spell(self) -> Option<PlayerCommand> {
        let spell = |text: Text| String::from_utf8_lossy(&text.spell(WORDS)).into_owned();
        Some(match self {
            Command::Nick(text) => PlayerCommand::Nick(spell(text).parse().ok()?),
            Command::List(text) => PlayerCommand::List(spell(text)),
            Command::Chat(text) => PlayerCommand::Chat(spell(text)),
            Command::PlayAgain(yes) => PlayerCommand::PlayAgain(yes),
            Command::Hint => PlayerCommand::Hint,
            Command::Bots => PlayerCommand::Bots,
            Command::Leave => PlayerCommand::Leave,
        })
    }
}

/// What was read is written so that it reads the same, but for the cleaning of free text.
fn check_codec(line: &[u8]) {
    if let Ok(clean) = ClientLine::parse(line).map(encoded) {
        assert_eq!(ClientLine::parse(&clean).map(encoded), Ok(clean.clone()));
    }
    if let Ok(clean) = ServerLine::parse(line).map(encoded) {
        assert_eq!(ServerLine::parse(&clean).map(encoded), Ok(clean.clone()));
    }
}

fn check_printable(event: &PlayerEvent) {
    use PlayerEvent::{Chat, Notice, Refused, Stopped};
    if let Chat { text, .. } | Notice(text) | Refused(_, text) | Stopped(Stop::Dismissed(text)) =
        event
    {
        assert!(!text.contains(char::is_control), "{event:?}");
    }
}
