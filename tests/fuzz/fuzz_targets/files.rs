//! Files of deals and of records, and the words that people type for cards and contracts.

#![no_main]

use arbitrary::Arbitrary;
use oudler_fuzz::Edit;
use oudler_proto::engine::Seed;
use oudler_proto::tarot::bot::{self, Budget, Level};
use oudler_proto::tarot::rules::*;
use oudler_proto::tarot::wire::{Name, Ticket};

#[rustfmt::skip]
const WORDS: &[&[u8]] = &[
    b" ", b"\n", b"\r\n", b"\r", b"\t", b"|", b"#", b",", b"-", b".5", b"\xef\xbb\xbf", b"\xc2\xa0",
    b"oudler-record ", b"players ", b"rule ", b"misere ", b"petit-imprenable ", b"dealer ", b"deal ",
    b"bid ", b"call ", b"discard ", b"chelem ", b"poignee ", b"trick ", b"scores ", b"PASSE ",
    b"prise ", b"garde ", b"sans ", b"contre ", b"K", b"Q", b"C", b"J", b"T", b"R", b"D", b"V", b"h ",
    b"s ", b"excuse ", b"petit ", b"atout ", b"roi de ", b"c\xc5\x93ur ", b"tr\xc3\xa8fle ",
    b"\xe2\x99\xa5", b"\xef\xb8\x8f", b"e\xcc\x81", b"\x1b",
];

/// A true file, and what is done to it.
#[derive(Arbitrary, Debug)]
struct Case {
    start: Start,
    edits: Vec<Edit>,
}

#[derive(Arbitrary, Debug)]
enum Start {
    Nothing,
    Deals(AnyDeal),
    Records(AnyDeal),
}

#[derive(Arbitrary, Debug)]
struct AnyDeal {
    shuffle: u16,
    players: u8,
    rules: [bool; 2],
    bid: u8,
    chelem: bool,
}

libfuzzer_sys::fuzz_target!(|case: Case| {
    let start = match case.start {
        Start::Nothing => String::new(),
        Start::Deals(deal) => format!("# two deals\n{0}\n{0}\n", deal.deal().layout()),
        Start::Records(deal) => {
            let record = Record::new(deal.play(), ["Ann", "Zoé"]).unwrap();
            assert_eq!(parse_records(&record.to_string()), Ok(vec![record.clone()]));
            record.to_string()
        }
    };
    let bytes = case.edits.iter().fold(start.into_bytes(), |bytes, edit| edit.apply(&bytes, WORDS));
    let text = String::from_utf8_lossy(&bytes);
    check_file(parse_deals, &text);
    check_file(parse_records, &text);
    check_word::<Card>(&text);
    check_word::<Bid>(&text);
    check_word::<Points>(&text);
    check_word::<Layout>(&text);
    check_word::<Name>(&text);
    check_word::<Ticket>(&text);
    _ = (text.parse::<Level>(), text.parse::<Poignee>(), text.parse::<Side>());
});

impl AnyDeal {
    fn deal(&self) -> Deal {
        let players = Players::ALL[usize::from(self.players) % 3];
        let layout =
            Layout::shuffled(players, &mut Seed::from_number(self.shuffle.into()).random());
        let [misere, petit_imprenable] = self.rules;
        Deal::new(layout, players.dealer(0), HouseRules { misere, petit_imprenable })
    }

    fn play(&self) -> Deal {
        let mut deal = self.deal();
        while let Some(seat) = deal.turn() {
            let bid = Action::Bid(Bid::ALL[usize::from(self.bid) % Bid::ALL.len()]);
            if [bid, Action::Chelem(self.chelem)].iter().all(|&it| deal.apply(seat, it).is_err()) {
                let action = bot::decide(&deal.knowledge(seat), Level::Easy, Budget::ZERO, 0);
                deal.apply(seat, action.unwrap()).unwrap();
            }
        }
        deal
    }
}

/// A file reads back as it is written, or gets one printable line that says what is wrong.
fn check_file<T>(parse: fn(&str) -> Result<Vec<T>, BadLine>, text: &str)
where
    T: std::fmt::Debug + std::fmt::Display + PartialEq,
{
    match parse(text) {
        Ok(items) => {
            let written: String = items.iter().map(|item| format!("{item}\n")).collect();
            assert_eq!(parse(&written), Ok(items));
        }
        Err(why) => assert!(!why.to_string().contains(char::is_control), "{why:?}"),
    }
}

fn check_word<T>(text: &str)
where
    T: std::str::FromStr + std::fmt::Debug + std::fmt::Display + PartialEq,
{
    if let Ok(value) = text.parse::<T>() {
        assert_eq!(value.to_string().parse().ok(), Some(value));
    }
}
