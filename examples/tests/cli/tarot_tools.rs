//! `oudler tarot score`, `replay` and `arena`.

use std::fs;
use std::path::Path;

use oudler_runtimes::proto::tarot::rules::{Deal, parse_deals, parse_records};

use crate::harness::{Ended, Running, oudler};

fn arguments<'a>(words: &'a str, file: Option<&'a Path>) -> Vec<&'a str> {
    ["tarot"].into_iter().chain(words.split(' ')).chain(file.and_then(Path::to_str)).collect()
}

fn tarot(words: &str) -> Ended {
    oudler(&arguments(words, None))
}

fn tarot_on(words: &str, file: &Path) -> Ended {
    oudler(&arguments(words, Some(file)))
}

#[test]
fn score_prints_each_share() {
    let garde = "score --players 5 --contract garde --oudlers 2 --points";
    for (rest, expected) in [
        ("40.5", "taker -104\npartner -52\ndefender 52\n"),
        ("40,5 --alone", "taker -208\ndefender 52\n"),
        (
            "41 --poignee Simple --poignee double --petit-au-bout Défense",
            "taker 160\npartner 80\ndefender -80\n",
        ),
        ("87 --chelem announced-made", "taker 1084\npartner 542\ndefender -542\n"),
        ("87 --chelem UNANNOUNCED-MADE", "taker 684\npartner 342\ndefender -342\n"),
        (
            "10 --chelem announced-failed --chelem defence",
            "taker -1024\npartner -512\ndefender 512\n",
        ),
    ] {
        assert_eq!(tarot(&format!("{garde} {rest}")).success(), expected, "{rest}");
    }
    let working = tarot(&format!("{garde} 44 --petit-au-bout attack --working")).success();
    assert!(working.contains("+56  (25 + 3) × 2\n    +20  petit au bout\n    +76"), "{working}");
}

#[test]
fn score_names_what_is_wrong() {
    for (rest, cause) in [
        ("--oudlers 4 --points 40", "--oudlers"),
        ("--oudlers 1 --points 91.5", "from 0 to 91"),
        ("--oudlers 1 --points -3", "from 0 to 91"),
        ("--oudlers 1 --points 40 --players 6", "3, 4 or 5"),
        ("--oudlers 1 --points 40 --chelem announced-made --chelem defence", "contradict"),
        ("--oudlers 3 --points 11", "from 12 to 91 points"),
        ("--oudlers 0 --points 80", "from 0 to 79 points"),
        ("--oudlers 2 --points 60 --chelem announced-made", "with no trick, the defence"),
        ("--oudlers 0 --points 30 --chelem defence", "with no trick, the attack"),
        ("--oudlers 0 --points 40 --petit-au-bout attack", "the attack cannot make the petit"),
        ("--oudlers 3 --points 40 --petit-au-bout defence", "the defence cannot make the petit"),
        ("--oudlers 1 --points 40 --poignee single --poignee double", "show 23 trumps"),
        (&format!("--oudlers 1 --points 40{}", " --poignee single".repeat(6)), "more poignées"),
    ] {
        let error = tarot(&format!("score --contract prise {rest}")).failure();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn replay_shows_checks_and_deals_again() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("records");
    tarot_on("arena easy easy --players 5 --deals 3 --save", &file).success();
    let text = fs::read_to_string(&file).unwrap();
    let records = parse_records(&text).unwrap();
    assert_eq!(tarot_on("replay --check", &file).success().lines().count(), 15);

    let played = |deal: &Deal| deal.settlement().is_some() && deal.board().dealer().place() == 2;
    let at = records.iter().position(|record| played(record.deal())).unwrap();
    let (deal, only) = (records[at].deal(), format!("replay --deal {}", at + 1));
    let story = tarot_on(&only, &file).success();
    assert_eq!((story.matches("\ntrick ").count(), story.matches(" wins\n").count()), (15, 15));
    assert!(
        story.contains(&format!("challenger {:+},", deal.settlement().unwrap().scores[0])),
        "{story}"
    );
    assert!(tarot_on(&format!("{only} --hints"), &file).success().contains("(hint: "));

    // Place 3 bid first, and a table's first deal starts with place 1.
    let again = parse_deals(&tarot_on(&format!("{only} --export"), &file).success()).unwrap();
    assert_eq!(again, [deal.layout().starting_at(deal.board().players().seat(3).unwrap())]);
    let all = parse_deals(&tarot_on("replay --export", &file).success()).unwrap();
    assert_eq!(all, parse_deals(&text).unwrap());

    assert!(tarot_on("replay --deal 16", &file).failure().contains("from 1 to 15"));
    let line = text.lines().position(|line| line.starts_with("scores")).unwrap() + 1;
    fs::write(&file, text.replacen("scores ", "scores 1", 1).replacen("scores 1-", "scores 1", 1))
        .unwrap();
    let error = tarot_on("replay", &file).failure();
    assert!(error.contains(&format!("line {line}: the rules give the scores")), "{error}");
    fs::write(&file, "# nothing\n").unwrap();
    assert!(tarot_on("replay", &file).failure().contains("no record"));
}

#[test]
fn equals_score_nothing_and_a_better_bot_is_found_stronger() {
    let even = tarot("arena easy easy --players 3 --deals 30").success();
    assert!(even.contains("30 deals, 90 games\nthe challenger scores 0.0 ± 0.0"), "{even}");
    let uneven = tarot("arena easy medium:0 --deals 100").success();
    assert!(uneven.ends_with("medium:0 is stronger, with 95% confidence\n"), "{uneven}");
}

#[test]
fn a_match_continues_from_wherever_its_file_was_cut() {
    let folder = tempfile::tempdir().unwrap();
    let (file, run) = (folder.path().join("match"), "arena medium:50 easy --deals 6");
    let whole = tarot_on(&format!("{run} --threads 3 --save"), &file).success();
    let saved = fs::read(&file).unwrap();
    for cut in [0, 100, saved.len() / 2, saved.len() - 10, saved.len() - 1, saved.len()] {
        fs::write(&file, &saved[..cut]).unwrap();
        assert_eq!(tarot_on(&format!("{run} --threads 1 --save"), &file).success(), whole);
        assert!(fs::read(&file).unwrap() == saved, "cut at {cut}");
    }
    let error = tarot_on(&format!("{run} --seed 2 --save"), &file).failure();
    assert!(
        error.contains("it is not the match of") && fs::read(&file).unwrap() == saved,
        "{error}"
    );
}

/// Starts a match of three players, and as many outside programs as it waits for.
fn with_outsiders(words: &str, count: usize, their_deals: u32) -> (Running, Vec<Running>) {
    let mut arena = Running::start(&arguments(words, None));
    let server = arena.line_with("tarot tcp://");
    arena.line_with(&format!("waiting for {count} "));
    let server = &server[6..];
    let bot = format!(
        "bot --level easy --players 3 --table arena --deals {their_deals} --server {server}"
    );
    // Where no level sits, the table's creator comes on top.
    let count = count + usize::from(words.contains("outside outside"));
    (arena, (0..count).map(|_| Running::start(&arguments(&bot, None))).collect())
}

#[test]
fn outside_programs_play_either_part() {
    for (pair, count) in [("outside medium:0", 1), ("medium:0 outside", 2)] {
        let (mut arena, bots) =
            with_outsiders(&format!("arena {pair} --players 3 --deals 4"), count, 0);
        let result = arena.wait().success();
        assert!(result.contains("4 deals, 12 games"), "{result}");
        bots.into_iter().for_each(|mut bot| drop(bot.wait().success()));
    }
}

#[test]
fn a_match_stops_with_its_result_so_far_at_a_signal_or_when_a_program_leaves() {
    for pair in ["easy outside", "outside outside"] {
        let (mut arena, _bots) = with_outsiders(&format!("arena {pair} --players 3"), 2, 7);
        let ended = arena.wait();
        assert!(ended.stdout.contains(" of 1000 deals; with --save"), "{ended:?}");
        assert!(ended.failure().contains("left, which stops the game"));
    }

    let (mut arena, mut bots) =
        with_outsiders("arena easy outside --players 3 --deals 50000", 2, 0);
    bots[0].line_with("deal 7:");
    let result = arena.signal("INT").success();
    assert!(result.contains("the challenger scores") && result.contains("stopped at"), "{result}");
}
