//! Someone who plays or watches through our player, and comes and goes at will.

use oudler_proto::engine::{Child, Input, Printable, Time};
use oudler_proto::tarot::bot::{self, Budget, Level};
use oudler_proto::tarot::rules::{Action, Card, Cards, HouseRules, Knowledge, Players};
use oudler_proto::tarot::wire::{
    Entry, ErrorCode, Holder, Kind, Name, ServerLine, Setup, SheetRow, Ticket, Topic,
};
use oudler_proto::tarot::{
    self, Change, Destination, Player, PlayerCommand, PlayerConfig, PlayerEvent, Question,
    ServerConfig, TableView,
};

use super::witness::Witness;
use crate::sim::client::{Actor, Out};
use crate::sim::plan::Mishap;
use crate::sim::server::Server;
use crate::sim::stage::{Dice, Phase, Stage};

pub struct Person {
    nick: Name,
    /// None once it has stopped.
    player: Option<Child<Player>>,
    witness: Option<Witness>,
    in_lobby: bool,
    /// The longest that they usually think, in milliseconds.
    slowness: u64,
    answer_at: Option<Time>,
    /// Whether an answer of theirs may be refused: they tried a wrong one, or ran out of time.
    may_be_wrong: bool,
    /// The seat that the server owes them, with the last result that they heard there.
    claim: Option<(Ticket, Option<SheetRow>)>,
    /// The seat that they have given up, which the server may not know yet.
    renounced: Option<Ticket>,
    /// Whether they have changed their mind on the way to a table, and will leave it at once.
    passing_by: bool,
}

impl Person {
    pub fn new(number: usize, stage: &mut Stage) -> Person {
        Person {
            nick: name(format_args!("Zoé{number}")),
            player: None,
            witness: None,
            in_lobby: false,
            slowness: stage.dice.pick(&[20, 200, 200, 800]),
            answer_at: None,
            may_be_wrong: false,
            claim: None,
            renounced: None,
            passing_by: false,
        }
    }

    fn table(&self) -> Option<&TableView> {
        self.player.as_ref()?.machine().table()
    }

    fn knowledge(&self) -> Option<&Knowledge> {
        self.player.as_ref()?.machine().knowledge()
    }

    /// Starts the program, which goes back to the seat that it had.
    fn launch(&mut self, stage: &mut Stage) {
        let server = stage.dice.endpoint(tarot::PORT, tarot::FRAMING, "/tarot");
        let destination = self.claim.map(|(ticket, _)| Entry::Resume(ticket).into());
        let config = PlayerConfig { destination, ..PlayerConfig::new(server, self.nick) };
        self.player = Some(Child::new(Player::new(config, stage.dice.seed())));
        (self.in_lobby, self.answer_at) = (false, None);
    }

    fn order(&mut self, now: Time, command: PlayerCommand, stage: &mut Stage, out: &mut Out<'_>) {
        use PlayerCommand::{Go, Leave, PlayAgain};
        let Some(player) = &mut self.player else { return };
        log::trace!("{}: {command:?}", self.nick);
        if let Go(Destination::Entry(Entry::Resume(_))) = command {
            (self.in_lobby, self.passing_by) = (false, false);
        } else if let Go(_) | Leave | PlayAgain(false) = command {
            self.renounced = self.claim.take().map(|(ticket, _)| ticket).or(self.renounced);
            self.passing_by = !self.in_lobby;
            self.in_lobby &= command == Leave;
        }
        let events: Vec<_> = player.command(now, command, out).collect();
        events.into_iter().for_each(|event| self.on_event(now, event, stage));
        self.note_claim(stage);
    }

    fn on_line(&mut self, payload: &[u8], stage: &mut Stage) {
        log::trace!("{} hears {}", self.nick, Printable(payload));
        let line = ServerLine::parse(payload);
        let line =
            line.unwrap_or_else(|why| panic!("the server said {}: {why}", Printable(payload)));
        match line {
            ServerLine::Table(id, _) => self.witness = Some(Witness::new(id)),
            ServerLine::Order(Topic::Nick | Topic::Game, _) => self.witness = None,
            ServerLine::Timeout(late, _) => {
                self.may_be_wrong |= self.table().is_some_and(|table| table.seat == Some(late));
            }
            _ => {}
        }
        self.witness.iter_mut().for_each(|witness| witness.hear(&line, stage));
    }

    fn on_event(&mut self, now: Time, event: PlayerEvent, stage: &mut Stage) {
        match event {
            PlayerEvent::Lobby => self.in_lobby = true,
            PlayerEvent::Arrived => self.check_seat(stage),
            PlayerEvent::Deal(Change::Asked, deal) => {
                self.check_question(deal.question.expect("one is asked a question"));
                let dawdles = stage.phase == Phase::Storm && stage.dice.one_in(60);
                let longest = if dawdles { 20_000 } else { self.slowness };
                self.answer_at = Some(now + stage.dice.millis(1..=longest));
            }
            PlayerEvent::Deal(Change::Ended, _) => {
                let row = self.table().and_then(|table| table.sheet.back().copied());
                self.claim.iter_mut().for_each(|(_, last)| *last = row);
            }
            PlayerEvent::Refused(ErrorCode::NoTable, why) if self.is_owed_seat(stage) => {
                panic!("{} lost their seat: {why}", self.nick);
            }
            PlayerEvent::Refused(code @ (ErrorCode::Syntax | ErrorCode::Illegal), why) => {
                let expected = code == ErrorCode::Illegal && self.may_be_wrong;
                assert!(expected, "{} played fair, and got {code}: {why}", self.nick);
            }
            PlayerEvent::Refused(ErrorCode::NoTable, _) => self.claim = None,
            PlayerEvent::Left(_) => {
                (self.claim, self.passing_by) =
                    (self.claim.filter(|_| self.is_owed_seat(stage)), false);
            }
            PlayerEvent::Stopped(_) => self.player = None,
            _ => {}
        }
        self.note_claim(stage);
    }

    /// Whether nothing in this run so far gives the server a reason to drop the seat that they claim.
    fn is_owed_seat(&self, stage: &Stage) -> bool {
        let Some((_, last_result)) = self.claim else { return false };
        let (config, usual) = (&stage.plan.tarot, ServerConfig::default());
        // Before the game, a seat goes to whoever needs it once its reservation is over.
        let stays_reserved = (config.absence, config.max_tables)
            == (usual.absence, usual.max_tables)
            && !stage.plan.mishaps.contains(&Mishap::ServerClock);
        let has_room = config.max_waiting == usual.max_waiting;
        stage.is_durable() && has_room && (last_result.is_some() || stays_reserved)
    }

    fn note_claim(&self, stage: &mut Stage) {
        let owed = self.claim.filter(|_| self.is_owed_seat(stage));
        stage.ledger.owed.insert(self.nick, owed.map(|(ticket, _)| ticket.token));
    }

    /// One who returns to a seat finds each result that they had heard there.
    fn check_seat(&mut self, stage: &mut Stage) {
        self.in_lobby = false;
        let Some(player) = self.player.as_ref().map(Child::machine) else { return };
        let table = player.table().expect("one arrives at a table");
        let has_token = table.seat.is_some() && table.setup.kind != Kind::Tarot;
        let stays = has_token && !self.passing_by;
        let ticket = player.ticket().filter(|&it| stays && Some(it) != self.renounced);
        if let Some((_, Some(row))) = self.claim.filter(|&(held, _)| Some(held) == ticket)
            && stage.is_durable()
        {
            let is_past = table.deal.is_some_and(|deal| deal.number > row.deal);
            let stands = table.sheet.contains(&row)
                || (is_past && table.sheet.iter().all(|other| other.deal > row.deal))
                || (table.sheet.is_empty() && table.totals == row.totals);
            assert!(stands, "{} heard {row:?}, and came back to {table:?}", self.nick);
            stage.counts.add("tarot: results found again on a return");
        }
        self.claim = ticket.map(|ticket| (ticket, table.sheet.back().copied()));
    }

    /// What the player has worked out from the lines agrees with what the server offers.
    fn check_question(&self, Question { topic, choices }: Question) {
        let Some(phase) = topic.phase() else { return };
        let known = self.knowledge().expect("a player is asked, and has lost track of the deal");
        let worked_out = (known.question(), known.choices());
        assert_eq!(worked_out, (Some(phase), choices.cards()), "{} is confused", self.nick);
    }

    fn answer(&mut self, stage: &mut Stage) -> Option<PlayerCommand> {
        let question = self.table()?.deal?.question?;
        let dice = &mut stage.dice;
        if question.topic == Topic::PlayAgain {
            return Some(PlayerCommand::PlayAgain(stage.phase < Phase::Rest && !dice.one_in(8)));
        }
        let known = self.knowledge().filter(|it| it.question() == question.topic.phase())?;
        let action = any_action(question, known, dice);
        self.may_be_wrong |= known.check(action).is_err();
        Some(PlayerCommand::Act(action))
    }

    /// At rest they finish the deal under way, if there is someone to finish it, and quit.
    fn is_done(&self) -> bool {
        let Some(table) = self.table() else { return self.in_lobby };
        let deserted = !table.holders.contains(&Some(Holder::Person));
        deserted || table.deal.is_none_or(|deal| deal.ending.is_some())
    }
}

impl Actor for Person {
    fn handle(&mut self, now: Time, input: Input<'_>, stage: &mut Stage, out: &mut Out<'_>) {
        if let Input::Message { payload, .. } = input {
            self.on_line(payload, stage);
        }
        let events = self.player.as_mut().map(|it| it.handle(now, input, out).collect::<Vec<_>>());
        events.into_iter().flatten().for_each(|event| self.on_event(now, event, stage));
        if self.answer_at.take_if(|due| input == Input::Timer && *due <= now).is_some()
            && let Some(answer) = self.answer(stage)
        {
            self.order(now, answer, stage, out);
        }
    }

    fn deadline(&self) -> Option<Time> {
        Time::earliest([self.player.as_ref()?.deadline(), self.answer_at])
    }

    fn whim(&mut self, now: Time, stage: &mut Stage, out: &mut Out<'_>) {
        let waiting = self.table().is_some_and(|table| table.deal.is_none());
        // Someone who is often moved to act must still stay long enough to finish deals.
        let restless = stage.dice.below(120_000) < stage.plan.tempo as usize;
        let command = match stage.dice.below(12) {
            _ if stage.phase == Phase::Rest && self.is_done() => PlayerCommand::Quit,
            _ if stage.phase == Phase::Rest => return,
            _ if self.player.is_none() => return self.launch(stage),
            0..8 if let Some((ticket, _)) = self.claim.filter(|_| self.in_lobby) => {
                PlayerCommand::Go(Entry::Resume(ticket).into())
            }
            _ if self.in_lobby => PlayerCommand::Go(any_destination(stage)),
            0..3 if restless => PlayerCommand::Go(any_destination(stage)),
            3..6 if restless => PlayerCommand::Leave,
            6..9 if restless => PlayerCommand::Quit,
            0 => PlayerCommand::Chat("bien joué\r\nASK_card".into()),
            1 => PlayerCommand::Hint,
            2 => PlayerCommand::List("t".into()),
            3 if waiting => PlayerCommand::Bots,
            _ => return,
        };
        self.order(now, command, stage, out);
    }

    fn unsettled(&self, _: &Server, _: &Stage) -> Option<String> {
        self.player.as_ref().map(|player| format!("is stuck: {:?}", player.machine()))
    }
}

fn any_destination(stage: &mut Stage) -> Destination {
    let dice = &mut stage.dice;
    let id = name(format_args!("t{}", dice.below(1 + stage.plan.cast.len() / 6)));
    let setup = Setup {
        level: dice.pick(&Level::ALL),
        rules: HouseRules { misere: dice.one_in(3), petit_imprenable: dice.one_in(3) },
        private: dice.one_in(12),
        ..Setup::new(
            dice.pick(&[Kind::Tarot, Kind::Casual, Kind::Casual]),
            dice.pick(&Players::ALL),
        )
    };
    match dice.below(8) {
        0 | 1 => Entry::Watch(id).into(),
        2 => {
            let id = name(format_args!("{id}-{}", dice.below(4)));
            Entry::Create(id, Setup { kind: Kind::Solo, ..setup }).into()
        }
        _ => Destination::JoinOrCreate(id, setup),
    }
}

/// Mostly the cheap bot's move, sometimes any legal one, and rarely a wrong one.
fn any_action(question: Question, known: &Knowledge, dice: &mut Dice) -> Action {
    let (cards, players) = (question.choices.cards(), known.board().players());
    let bids: Vec<_> = question.choices.bids().collect();
    let card = if dice.one_in(30) { Cards::ALL } else { cards }.choose(&mut dice.0);
    let card = card.unwrap_or(Card::EXCUSE);
    match question.topic {
        Topic::Bid if dice.one_in(2) => Action::Bid(dice.pick(&bids)),
        Topic::Call => Action::Call(card),
        Topic::Card if dice.one_in(2) => Action::Card(card),
        Topic::Chelem => Action::Chelem(dice.one_in(6)),
        Topic::Chien if dice.one_in(2) => {
            Action::Discard(cards.iter().rev().take(players.chien_size()).collect())
        }
        _ => bot::decide(known, Level::Easy, Budget::ZERO, 0).expect("it is this seat's turn"),
    }
}

fn name(text: std::fmt::Arguments<'_>) -> Name {
    text.to_string().parse().expect("the name is one short word")
}
