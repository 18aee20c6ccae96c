//! A real player, cut off after each line of a deal in turn.

use oudler_proto::engine::{ConnId, Endpoint, Engine, Seed};
use oudler_proto::sim::Recorder;
use oudler_proto::tarot::bot::{self, Budget, Level};
use oudler_proto::tarot::rules::{Action, Bid, Contract, Deal, Knowledge, Players};
use oudler_proto::tarot::wire::{Entry, Kind, Setup};
use oudler_proto::tarot::{
    self, Change, DealView, Player, PlayerCommand, PlayerConfig, PlayerEvent, ServerConfig,
};

use crate::rig::{Rig, config, secs};

#[derive(Clone, Copy, PartialEq)]
enum Cut {
    /// The server hears the answer to that line, if any, and then sees the connection end.
    Seen,
    /// The server hears nothing more, and believes the connection alive.
    Unseen,
}

/// What the player knew and showed at each question, and the deal that came of it.
#[derive(Debug, PartialEq)]
struct Run {
    questions: Vec<(Knowledge, DealView)>,
    deal: Deal,
}

#[test]
fn alone_against_bots_a_cut_changes_nothing() {
    for players in Players::ALL {
        let (whole, lines) = run(Kind::Solo, players, None);
        assert!(lines > 200 && whole.questions.len() > players.hand_size());
        for cut in (0..lines).flat_map(|line| [(line, Cut::Seen), (line, Cut::Unseen)]) {
            assert_eq!(run(Kind::Solo, players, Some(cut)).0, whole);
        }
    }
}

#[test]
fn with_company_the_player_learns_what_a_bot_did_meanwhile() {
    for players in Players::ALL {
        let lines = run(Kind::Casual, players, None).1;
        (0..lines).for_each(|line| _ = run(Kind::Casual, players, Some((line, Cut::Seen))));
    }
}

/// Plays a deal as its taker, and checks each question against the server's own account. Also
/// returns how many lines came after the token.
fn run(kind: Kind, players: Players, cut: Option<(usize, Cut)>) -> (Run, usize) {
    let mut rig = Rig::new(ServerConfig { shuffle_seed: Some(Seed::from_number(3)), ..config() });
    let mut client = Client::new(Setup::new(kind, players));
    let (mut company, mut lines, mut turns) = (None, 0, 0);
    while client.questions.last().is_none_or(|(_, view)| view.ending.is_none()) {
        turns += 1;
        assert!(turns < 1000, "the deal never ends");
        client.turn(&mut rig);
        let Some((own, conn)) = client.link else {
            rig.wait(secs(1));
            continue;
        };
        let sent = client.wire.take(own);
        rig.send(conn, &sent);
        if kind == Kind::Casual && rig.engine.machine().tables() == 1 {
            let bob = *company.get_or_insert_with(|| {
                let bob = rig.enter("Bob", "join den");
                rig.say(bob, "SAY_bots");
                bob
            });
            while !matches!(rig.topic(bob), "" | "play_again") {
                rig.step(&[bob]);
            }
        }
        for line in rig.heard(conn) {
            client.engine.receive(rig.now, own, format!("{line}\n").as_bytes());
            client.turn(&mut rig);
            lines += usize::from(client.engine.machine().ticket().is_some());
            if let Some((_, how)) = cut.filter(|&(at, _)| at + 1 == lines) {
                if how == Cut::Seen {
                    rig.send(conn, &client.wire.take(own));
                    rig.cut(conn);
                }
                client.engine.broken(rig.now, own);
                client.link = None;
                rig.wait(secs(5));
                break;
            }
        }
    }
    let deal = rig.finished()[0].deal;
    check(&client.questions, &deal);
    (Run { questions: client.questions, deal }, lines)
}

fn check(questions: &[(Knowledge, DealView)], deal: &Deal) {
    let mut past = Deal::new(*deal.layout(), deal.board().dealer(), deal.board().rules());
    let mut history = deal.history();
    for (known, view) in questions {
        while past.knowledge(known.seat()) != *known {
            let (seat, action) = history.next().expect("the player knew what never was");
            past.apply(seat, action).unwrap();
        }
        let board = past.board();
        assert_eq!((view.hand, view.bids), (past.hand(known.seat()), board.bids()));
        assert_eq!((view.trick, view.called), (board.trick().by_seat(), board.called()));
        assert_eq!(
            view.last_trick,
            board.last_trick().map(|it| (it.by_seat(), it.winner.unwrap()))
        );
        assert_eq!(view.question.unwrap().choices.cards(), past.choices());
    }
}

struct Client {
    engine: Engine<Player>,
    wire: Recorder,
    /// Its connection, at its own end and at the server's.
    link: Option<(ConnId, ConnId)>,
    questions: Vec<(Knowledge, DealView)>,
}

impl Client {
    fn new(setup: Setup) -> Client {
        let server = Endpoint::tcp("127.0.0.1:4241".parse().unwrap(), tarot::FRAMING);
        let config = PlayerConfig {
            destination: Some(Entry::Create("den".parse().unwrap(), setup).into()),
            ..PlayerConfig::new(server, "Ann".parse().unwrap())
        };
        let engine = Engine::new(Player::new(config, Seed::from_number(1)));
        Client { engine, wire: Recorder::default(), link: None, questions: Vec::new() }
    }

    fn turn(&mut self, rig: &mut Rig) {
        let mut asked = None;
        self.wire.settle(rig.now, &mut self.engine, |event| match event {
            PlayerEvent::Deal(Change::Asked, view) => asked = Some(view),
            PlayerEvent::Refused(..) | PlayerEvent::Left(_) => panic!("{event:?}"),
            _ => {}
        });
        if let Some((own, _)) = self.wire.dialled.pop() {
            self.engine.connected(rig.now, own);
            self.link = Some((own, rig.connect_from("127.0.0.1")));
        }
        let Some(view) = asked else { return };
        let known = *self.engine.machine().knowledge().unwrap();
        self.questions.push((known, view));
        self.questions.dedup();
        let garde = Action::Bid(Bid::Take(Contract::Garde));
        let action = known.check(garde).map(|()| garde).ok();
        if let Some(action) = action.or_else(|| bot::decide(&known, Level::Easy, Budget::ZERO, 0)) {
            self.engine.command(rig.now, PlayerCommand::Act(action));
            self.turn(rig);
        }
    }
}
