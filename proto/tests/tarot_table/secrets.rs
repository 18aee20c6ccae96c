//! Random deals through the real server, in which no line may name a card that its reader could not
//! see at a real table. `OUDLER_DEALS` sets how many for each size.

use oudler_proto::engine::{ConnId, Random, Seed};
use oudler_proto::tarot::ServerConfig;
use oudler_proto::tarot::rules::{Card, Cards, Players, Poignee};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::rig::{NICKS, Question, Rig, after, config};

const DEALS_AT_ONE_TABLE: u64 = 20;

#[test]
fn no_line_names_a_hidden_card() {
    let deals = std::env::var("OUDLER_DEALS").map_or(100, |count| count.parse().unwrap());
    for players in Players::ALL {
        (0..deals / DEALS_AT_ONE_TABLE).for_each(|seed| play_a_table(players, seed));
    }
}

fn play_a_table(players: Players, seed: u64) {
    let seed = Seed::from_number(seed * 8 + players.count() as u64);
    let mut rig = Rig::new(ServerConfig { shuffle_seed: Some(seed.clone()), ..config() });
    let mut random = seed.random();
    let rule = ["", "misere", "petit_imprenable"].choose(&mut random).unwrap();
    let create = format!("create casual {players} den {rule}");
    let mut conns: Vec<ConnId> = (0..players.count())
        .map(|n| rig.enter(NICKS[n], if n == 0 { &create } else { "join den" }))
        .collect();
    conns.push(rig.enter("Fay", "watch den"));
    let mut heard: Vec<_> = conns.iter().map(|&conn| rig.heard(conn)).collect();
    let mut entries: Vec<_> = heard[..players.count()]
        .iter()
        .map(|it| format!("resume {}", after(it, "INFO_token")))
        .collect();
    entries.push("watch den".into());

    for _ in 0..DEALS_AT_ONE_TABLE {
        let mut truth = Truth::dealt(&heard[..players.count()]);
        loop {
            heard.iter().enumerate().for_each(|(n, lines)| truth.check(n, lines));
            let n = conns.iter().position(|&conn| rig.question(conn).is_some()).unwrap();
            match random.random_range(0..100) {
                0 => {
                    let n = random.random_range(..conns.len());
                    conns[n] = rig.enter("Again", &entries[n]);
                }
                1 => rig.say(conns[n], "ASK_hint"),
                2 => rig.say(conns[n], "SAY_announce POIGNEE 77"),
                _ if rig.topic(conns[n]) == "play_again" => break,
                _ => {
                    let answer =
                        random_answer(rig.question(conns[n]).unwrap(), players, &mut random);
                    truth.follow(n, &answer);
                    rig.answer(conns[n], &answer);
                }
            }
            heard = conns.iter().map(|&conn| rig.heard(conn)).collect();
        }
        let deal = rig.finished().pop().unwrap().deal;
        assert!(players.seats().all(|seat| deal.layout().hand(seat) == truth.hands[seat.index()]));
        rig.events.clear();
        players.seats().for_each(|_| rig.step(&conns));
        heard = conns.iter().map(|&conn| rig.heard(conn)).collect();
    }
}

fn random_answer(question: &Question, players: Players, random: &mut Random) -> String {
    let Question { topic, choices, .. } = question;
    let any = choices.choose(random);
    match &**topic {
        "bid" if random.random_ratio(1, 2) => "SAY_bid PASSE".into(),
        "bid" | "card" => format!("SAY_{topic} {}", any.unwrap()),
        "call" => format!("SAY_announce CALL {}", any.unwrap()),
        "chelem" if random.random_ratio(1, 10) => "SAY_announce CHELEM".into(),
        "poignee" if random.random_ratio(1, 2) => {
            format!("SAY_announce POIGNEE {}", choices[..Poignee::Single.trumps(players)].join(" "))
        }
        _ => question.plain_answer(),
    }
}

/// Who holds what and what has been shown, known from the hands and the answers alone.
#[derive(Default)]
struct Truth {
    hands: Vec<Cards>,
    chien: Cards,
    bids: Vec<String>,
    taker: Option<usize>,
    called: Cards,
    played: Cards,
    public: Cards,
    void: bool,
}

fn cards(words: &str) -> Cards {
    words.split(' ').filter_map(|word| Card::new(word.parse().ok()?)).collect()
}

impl Truth {
    fn dealt(heard: &[Vec<String>]) -> Truth {
        let hands: Vec<_> = heard.iter().map(|it| cards(after(it, "INFO_cards_in_hand"))).collect();
        let chien = hands.iter().fold(Cards::ALL, |rest, &hand| rest - hand);
        let void = hands.iter().any(|&hand| hand - Cards::PLAIN == Cards::of(Card::PETIT))
            && !heard[0].iter().any(|line| line.starts_with("INFO_bids"));
        Truth { hands, chien, void, ..Truth::default() }
    }

    fn follow(&mut self, mover: usize, answer: &str) {
        let (command, rest) = answer.split_once(' ').unwrap();
        match command {
            "SAY_bid" => {
                self.bids.push(rest.into());
                self.taker = if rest == "PASSE" { self.taker } else { Some(mover) };
            }
            "SAY_card" => self.played |= cards(rest),
            "SAY_chien" => self.public |= cards(rest) & Cards::TRUMPS,
            _ if rest.starts_with("CALL") => self.called = cards(rest),
            _ => self.public |= cards(rest),
        }
        let players = self.hands.len();
        let contract = self.bids.iter().rfind(|&bid| bid != "PASSE").map(String::as_str);
        match contract {
            _ if self.bids.len() < players => {}
            Some("PRISE" | "GARDE") if players < 5 || !self.called.is_empty() => {
                self.public |= self.chien;
            }
            _ => self.void = contract.is_none(),
        }
    }

    fn check(&self, reader: usize, lines: &[String]) {
        let own = self.hands.get(reader).copied().unwrap_or_default();
        let over = self.void || self.played.len() + self.chien.len() == 78;
        let is_taker = self.taker == Some(reader);
        let held = if is_taker { own | (self.chien & self.public) } else { own };
        for (index, line) in lines.iter().enumerate() {
            let (command, rest) = line.split_once(' ').unwrap_or((line, ""));
            let is_call = rest.contains("CALL")
                || lines.get(index + 1).is_some_and(|next| next.starts_with("INFO_order call"));
            let (named, allowed) = match command {
                "INFO_cards_on_board" | "INFO_end_of_turn" => (cards(rest), self.played),
                "INFO_choices" | "INFO_hint" if is_call => (cards(rest), Cards::COURTS),
                "INFO_cards_in_hand"
                | "INFO_choices"
                | "INFO_hint"
                | "INFO_card_is_valid"
                | "INFO_chien_is_valid" => (cards(rest), held),
                "INFO_chien" | "INFO_king_in_chien" | "INFO_trumps_in_chien" => {
                    (cards(rest), self.public)
                }
                "INFO_announce" => {
                    (cards(&rest[2..]), if is_call { self.called } else { self.public })
                }
                "INFO" if rest.starts_with("the deals here can be known") => continue,
                "INFO_partner" => (self.called, self.played),
                "INFO_score" | "INFO_end_of_game" => {
                    assert!(over, "{line} came early");
                    continue;
                }
                "INFO_order" if rest.starts_with("poignee") => {
                    assert_eq!(rest, format!("poignee {}", reader + 1));
                    continue;
                }
                _ => {
                    assert!(CARDLESS.split(' ').any(|it| it == command), "{line} is not checked");
                    continue;
                }
            };
            assert!((named - allowed).is_empty(), "place {} was told {line}", reader + 1);
        }
    }
}

const CARDLESS: &str = "INFO_order INFO_trick_winner ASK_card ASK_bid ASK_announce ASK_chien \
    ASK_play_again INFO_bids INFO_taker INFO_deal INFO_petit_sec INFO_resume INFO_seats INFO_sheet \
    INFO_table INFO_token INFO_live INFO_clock INFO_tricks ERROR";
