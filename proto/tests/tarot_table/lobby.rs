//! Nicks, lists and the ways to a table.

use crate::rig::{Rig, after, config, has};

#[test]
fn a_client_gives_a_nick_and_is_offered_the_tables() {
    let mut rig = Rig::new(config());
    let ann = rig.connect_from("127.0.0.1");
    assert_eq!(rig.heard(ann), ["INFO_order nick -", "ASK_nick"]);
    assert_eq!(
        rig.ask(ann, "SAY_game join den"),
        ["ERROR unexpected give your nick first", "INFO_order nick -", "ASK_nick"]
    );
    assert_eq!(rig.ask(ann, "SAY_nick Ann"), ["INFO_game_list", "INFO_order game -", "ASK_game"]);
    assert_eq!(
        rig.ask(ann, "SAY_game create tarot 3 den"),
        [
            "INFO_table den tarot 3 level=hard",
            "INFO_seats PERSON - - - -",
            "INFO_resume 1 3 Ann - - - - 0 - - - -",
            "INFO_live",
            "INFO the deals here can be known in advance, as they come from a seed or a file",
        ]
    );
    let bob = rig.visitor("Bob");
    assert_eq!(rig.ask(bob, "ASK_game_list"), ["INFO_game_list den:tarot:1/3"]);
    rig.say(bob, "SAY_game join casual 5 DEN");
    assert_eq!(after(&rig.heard(ann), "INFO_resume"), "1 3 Ann Bob - - - 0 0 - - -");
}

#[test]
fn lines_are_read_as_people_type_them() {
    let hear = |bytes: &[u8]| {
        let mut rig = Rig::new(config());
        let conn = rig.connect_from("127.0.0.1");
        bytes.iter().for_each(|&byte| rig.send(conn, &[byte]));
        rig.heard(conn)
    };
    let clean = hear("SAY_nick André\nSAY_game create solo 4 den level=easy misere\n".as_bytes());
    let typed = "\u{feff}\r\n  say_NICK\tAndre\u{301} \r\n\n \t\nSay_Game  CREATE Solo 4 den LEVEL=Easy MISERE\r\n";
    assert!(has(&clean, "INFO_cards_in_hand"));
    assert_eq!(hear(typed.as_bytes()), clean);
}

#[test]
fn each_refusal_has_its_code_and_the_question_follows() {
    let mut rig = Rig::new(config());
    let [ann] = rig.table("tarot 3", "");
    rig.enter("Cy", "create solo 3 full");
    rig.heard(ann);
    let other = rig.visitor("ANN");
    let long_nick = format!("SAY_nick {}", "é".repeat(33));
    for (line, code) in [
        ("HELLO", "syntax"),
        ("SAY_nick -", "syntax"),
        ("SAY_nick two words", "syntax"),
        ("SAY_nick a\x1b[2J", "syntax"),
        (&long_nick, "syntax"),
        ("SAY_game create belote 4 x", "syntax"),
        ("SAY_game create tarot 6 x", "syntax"),
        ("SAY_game create tarot 4 a:b", "syntax"),
        ("SAY_game create tarot 4 x level=best", "syntax"),
        ("SAY_game create tarot 4 DEN", "name_taken"),
        ("SAY_game join den", "name_taken"),
        ("SAY_game join nowhere", "no_table"),
        ("SAY_game watch nowhere", "no_table"),
        ("SAY_game resume full 0", "no_table"),
        ("SAY_game join full", "table_full"),
        ("SAY_card 3", "unexpected"),
        ("SAY_chat hello", "unexpected"),
    ] {
        let reply = rig.ask(other, line);
        assert!(reply[0].starts_with(&format!("ERROR {code} ")), "{line}: {reply:?}");
        let list = "INFO_game_list den:tarot:1/3 full:solo:3/3";
        assert_eq!(reply[1..], [list, "INFO_order game -", "ASK_game"]);
    }
    rig.send(other, b"SAY_nick \xff\n");
    assert_eq!(rig.heard(other)[0], "ERROR syntax the line is not UTF-8");
    assert!(rig.heard(ann).is_empty());
    let stats = rig.engine.machine().stats();
    assert_eq!((stats.refusals, stats.misses), (13, 5));
}

#[test]
fn the_list_has_a_hundred_tables_with_free_seats_first() {
    let mut rig = Rig::new(config());
    for n in 0..120 {
        let kind = if n < 60 { "solo" } else { "tarot" };
        rig.enter("Ann", &format!("create {kind} 4 T{n:03}"));
    }
    let bob = rig.visitor("Bob");
    let reply = rig.ask(bob, "ASK_game_list");
    let listed: Vec<_> = after(&reply, "INFO_game_list").split(' ').collect();
    assert_eq!((listed.len(), listed[0], listed[60]), (100, "T060:tarot:1/4", "T000:solo:4/4"));
    assert_eq!(rig.ask(bob, "ASK_game_list t059"), ["INFO_game_list T059:solo:4/4"]);
}

#[test]
fn a_private_table_is_unlisted_and_joined_by_its_code() {
    let mut rig = Rig::new(config());
    let [ann] = rig.table("casual 4", "private");
    let code = after(&rig.heard(ann), "INFO_table").split(' ').next().unwrap().to_owned();
    assert_eq!(code.len(), 10);
    let bob = rig.visitor("Bob");
    assert_eq!(rig.ask(bob, &format!("ASK_game_list {}", &code[..1])), ["INFO_game_list"]);
    assert!(has(&rig.ask(bob, "SAY_game join den"), "ERROR no_table"));
    let reply = rig.ask(bob, &format!("SAY_game join {}", code.to_lowercase()));
    assert!(after(&reply, "INFO_resume").starts_with("2 4 Ann Bob"));
}

#[test]
fn a_shuffle_seed_repeats_the_cards_and_never_a_secret() {
    use oudler_proto::engine::Seed;
    use oudler_proto::tarot::Server;

    let [first, second] = [1, 2].map(|secret| {
        let mut rig = Rig::of(Server::new(config(), Seed::from_number(secret)));
        let [ann] = rig.table("solo 4", "private");
        rig.heard(ann)
    });
    assert_eq!(after(&first, "INFO_cards_in_hand"), after(&second, "INFO_cards_in_hand"));
    let secrets = |lines| after(lines, "INFO_token").split(' ');
    assert!(secrets(&first).zip(secrets(&second)).all(|(a, b)| a != b));
}
