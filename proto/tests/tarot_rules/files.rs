//! Card names, deals files and records.

use oudler_proto::tarot::rules::{
    BadCard, Card, Cards, Layout, Players, Record, parse_deals, parse_records,
};
use rand::RngExt;

use crate::support::*;

#[test]
fn a_card_reads_from_its_usual_names() {
    for (number, names) in [
        (41, "41,KH,kh,K♥,K♥️,♥K,R♥,Rco,roi de cœur,Roi de Coeur,roi-coeur,king of hearts"),
        (0, "0,A♣,1♣,AT,as de trèfle,AS DE TREFLE,as de tre\u{300}fle,ace of clubs"),
        (25, "CS,NS,CP,cavalier de pique,knight of spades"),
        (51, "10D,10K,10♦,10 de carreau,10ca"),
        (54, "QD,DK,dame de carreau"),
        (76, "T21,A21,21A,21T,atout 21,21 d'atout,21 d’atout,trump 21,21 of trumps"),
        (56, "T1,petit,le petit"),
        (77, "EX,Excuse,l'excuse,fool"),
    ] {
        for name in names.split(',') {
            assert_eq!(name.parse().map(Card::number), Ok(number), "{name}");
        }
    }
    for bad in ["", "78", "-1", "T0", "T22", "11H", "0H", "KX", "roi", "-KH"] {
        assert!(matches!(bad.parse::<Card>(), Err(BadCard::Unknown(_))), "{bad}");
    }
    let why = "7C".parse::<Card>().unwrap_err().to_string();
    assert_eq!(why, "that is 7♣ in English and 7♥ in French: write the suit in full");
}

fn spell(layout: &Layout, between: &str, name: impl Fn(Card) -> String) -> String {
    let parts = layout.players().seats().map(|seat| layout.hand(seat)).chain([layout.chien()]);
    let part = |cards: Cards| cards.iter().map(&name).collect::<Vec<_>>().join(between);
    parts.map(part).collect::<Vec<_>>().join("|")
}

fn french(card: Card, suits: [&str; 4], trump: impl Fn(u8) -> String) -> String {
    match (card.rank().zip(card.suit()), card.trump_value()) {
        (Some((rank, suit)), _) => {
            let rank = rank.to_string().replace('K', "R").replace('Q', "D").replace('J', "V");
            format!("{rank}{}", suits[suit as usize])
        }
        (_, Some(value)) => trump(value),
        _ => "Excuse".into(),
    }
}

#[test]
fn a_line_reads_the_same_in_every_notation() {
    let (letters, words) = (["T", "P", "C", "K"], [" de trèfle", " de pique", " cœur", " carreau"]);
    for seed in 0..30 {
        let layout = Layout::shuffled(Players::ALL[seed % 3], &mut rng(seed as u64));
        for line in [
            layout.to_string(),
            layout.to_string().to_lowercase(),
            spell(&layout, "\t", |card| card.number().to_string()),
            spell(&layout, ", ", |card| format!("{:02}", card.number())),
            spell(&layout, "\u{a0}", |card| card.to_string()),
            spell(&layout, " ", |card| french(card, letters, |value| format!("A{value}"))),
            spell(&layout, " ", |card| french(card, letters, |value| value.to_string())),
            spell(&layout, " ", |card| french(card, words, |value| format!("{value} d'atout"))),
            spell(&layout, " ", |card| french(card, words, |value| format!("atout {value}"))),
            spell(&layout, " ; ", |card| french(card, words, |value| format!("{value} atout"))),
        ] {
            assert_eq!(line.parse(), Ok(layout), "{line}");
        }
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let layouts = Players::ALL.map(|players| Layout::shuffled(players, &mut rng(1)));
    let clean = format!("# Tuesday\n\n{}\n  {} # a slam\n{}", layouts[0], layouts[1], layouts[2]);
    for text in
        [format!("\u{feff}{clean}\n"), clean.replace('\n', "\r\n"), clean.replace('\n', "\r")]
    {
        assert_eq!(parse_deals(&text).unwrap(), layouts);
    }
}

#[test]
fn a_deals_file_can_come_from_a_spreadsheet_but_cannot_be_empty() {
    let layout = Layout::shuffled(Players::Four, &mut rng(1));
    for (edge, between) in
        [("", "\t"), ("", ";"), ("", ","), ("\"", "\",\""), ("|", "|"), (";", ";")]
    {
        let row = layout.to_string().replace(" | ", between);
        assert_eq!(parse_deals(&format!("{edge}{row}{edge}\n;;;;\n")), Ok(vec![layout]), "{row}");
    }
    assert!(parse_deals("# Tuesday\n").unwrap_err().to_string().contains("the file has none"));
}

#[test]
fn a_bad_deals_file_names_the_line_and_the_cause() {
    let good = layout(&["", "", "", "", ""]).to_string();
    for (from, to, cause) in [
        ("KH", "KX", "\"KX\" is no card"),
        ("KH", "78", "\"78\" is no card"),
        ("KH", "\u{1b}[2J", "\"\\u{1b}[2J\" is no card"),
        ("KH", "QH", "Q♥ (card 40) is dealt twice"),
        ("KH", "", "place 3 has 17 cards, not 18"),
        ("EX", "", "the chien lacks EX (card 77)"),
        ("|", "", "a deal is 3, 4 or 5 hands and then the chien"),
    ] {
        let why = parse_deals(&format!("{good}\r\n\r\n{}", good.replace(from, to))).unwrap_err();
        assert!(why.to_string().starts_with(&format!("line 3: {cause}")), "{why}");
    }
}

fn record(seed: u64) -> Record {
    let deal = finished(Players::ALL[seed as usize % 3], &mut rng(seed));
    Record::new(deal, ["Zoé#1", "a b\u{1b}\n", "|"]).unwrap()
}

#[test]
fn records_read_back_and_deal_again() {
    let records: Vec<_> = (0..300).map(record).collect();
    let text: String = records.iter().map(Record::to_string).collect();
    assert!(["\npoignee ", "\nchelem ", "\nscores 0 0 0"].iter().all(|line| text.contains(line)));
    assert!(text.contains("\nplayers Zoé#1 a_b__ | -\n"));
    assert_eq!(parse_records(&text).unwrap(), records);
    assert_eq!(parse_records(&text.replace('\n', " \r\n").replace(' ', " \t")).unwrap(), records);
    let dealt = parse_deals(&text.to_uppercase()).unwrap();
    assert!(dealt.iter().eq(records.iter().map(|record| record.deal().layout())));
}

#[test]
fn a_bad_record_names_the_line_and_the_cause() {
    let mut deal = sans(&["T4..T21", "EX", "", "", ""]);
    assert_eq!(Record::new(deal, [""]), None);
    play_out(&mut deal, "");
    let good = Record::new(deal, [""]).unwrap().to_string();
    for (from, to, expected) in [
        ("\ndealer", "\nstand-in 2 99\ndealer", "line 28: expected no `stand-in` for more"),
        ("record 1", "record 3", "line 1: this record has version \"3\", and this program reads"),
        ("oudler-record", "record", "line 1: expected `oudler-record 1`"),
        ("dealer 4", "dealer 5", "line 4: expected a `dealer` line"),
        ("bid 2 PASSE", "bid 2 PRISE", "line 6: place 2 breaks the rules: you must pass or bid"),
        ("bid 2", "bet 2", "line 6: expected `bid`, "),
        (
            "trick 1 T21",
            "poignee 1 T21\ntrick 1 T21",
            "line 9: place 1 breaks the rules: a poignée",
        ),
        (
            "trick 1 T20",
            "trick 2 T20",
            "line 10: place 2 breaks the rules: it is the turn of place 1",
        ),
        ("trick 1 T20", "trick 1 T21", "line 10: place 1 breaks the rules: you do not hold T21"),
        ("trick 1 T20", "trick 1", "line 10: expected one card from each player"),
        ("trick 1 T4", "#", "line 27: the deal is not over: it waits for a card"),
        ("scores 1452", "scores 1453", "line 27: the rules give the scores 1452 -484 -484 -484"),
        ("scores", "#", "line 1: the record that starts here is cut short"),
    ] {
        let why = parse_records(&good.replace(from, to)).unwrap_err().to_string();
        assert!(why.starts_with(expected), "{why}");
    }
}

#[test]
fn a_damaged_record_is_refused_or_keeps_its_scores() {
    let rng = &mut rng(0);
    for seed in 0..600 {
        let record = record(seed % 20);
        let mut text: Vec<char> = record.to_string().chars().collect();
        let at = rng.random_range(0..text.len());
        text[at] = ['\n', ' ', '5', '1', 'T', 'é', '|', '#', '\0', '-'][rng.random_range(0..10)];
        for read in parse_records(&String::from_iter(text)).unwrap_or_default() {
            let scores = |record: &Record| record.deal().settlement().map(|settled| settled.scores);
            assert_eq!(scores(&read), scores(&record));
        }
    }
}
