//! The configuration file and the environment.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use crate::harness::{Ended, Running, Server, program};

const FILE: &str = "# For the café\nname = \"Chez Zoé\"\nservices = [\"tarot\", \"ogc\"]\n\
    trust = [\"10.0.0.0/8\", \"::1\"]\n\n[ogc]\nport = 0\nrefuse_plain = true\n\
    plain.games.total = 1_000\npace = [8, 2]\n\n[tarot]\nlobby_silence = \"1h 30min\"\n";

fn print(file: &[u8], environment: &[(&str, &str)], args: &[&str]) -> Ended {
    let mut config = tempfile::NamedTempFile::new().unwrap();
    config.write_all(file).unwrap();
    let mut command = program();
    command.args(["serve", "--print-config", "--config"]).arg(config.path()).args(args);
    Running::spawn(command.envs(environment.iter().copied())).wait()
}

#[track_caller]
fn assert_has(printed: &str, starts: &[&str]) {
    for start in starts {
        assert!(printed.lines().any(|line| line.starts_with(start)), "no {start} in {printed}");
    }
}

#[test]
fn a_file_sets_flags_and_limits_and_what_is_printed_reads_back_the_same() {
    let printed = print(FILE.as_bytes(), &[], &[]).success();
    let expected = [
        "name = \"Chez Zoé\"",
        "services = [\"tarot\", \"ogc\"]",
        "trust = \"10.0.0.0/8,::1\"",
        "ogc_port = 0",
        "ogc_refuse_plain = true",
        "plain.games.total = 1000",
        "plain.games.per_address = 32",
        "pace = [8, 2]",
        "lobby_silence = \"1h 30m\"",
    ];
    assert_has(&printed, &expected);
    assert_eq!(print(printed.as_bytes(), &[], &[]).success(), printed);
}

#[test]
fn spaces_around_the_items_of_a_list_are_not_printed() {
    let printed = print(b"announce = \"127.0.0.1 , 127.0.0.2\"\n", &[], &[]).success();
    assert_has(&printed, &["announce = [\"127.0.0.1\", \"127.0.0.2\"]"]);
}

#[test]
fn the_environment_overrides_the_file_and_the_command_line_both() {
    let environment = [
        ("OUDLER_NAME", "from the environment"),
        ("OUDLER_OGC_PORT", "7"),
        ("OUDLER_OGC_REFUSE_PLAIN", "No"),
        ("OUDLER_OGC_PACE", "9, 3"),
        ("OUDLER_TAROT_LOBBY_SILENCE", "5s"),
    ];
    let args = ["feed", "--ogc-port=8", "--set", "tarot.lobby_silence=6s"];
    let printed = print(FILE.as_bytes(), &environment, &args).success();
    let expected = [
        "name = \"from the environment\"",
        "ogc_refuse_plain = false",
        "pace = [9, 3]",
        "services = \"feed\"",
        "ogc_port = 8",
        "lobby_silence = \"6s\"",
    ];
    assert_has(&printed, &expected);
}

#[test]
fn a_file_reads_the_same_however_an_editor_saved_it() {
    let clean = print(FILE.as_bytes(), &[], &[]).success();
    let utf16 = format!("\u{feff}{FILE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved: [Vec<u8>; 6] = [
        FILE.replace('\n', "\r\n").into(),
        format!("\u{feff}{FILE}").into(),
        utf16,
        FILE.replace('\n', " \t\n  ").trim_end().into(),
        FILE.replace("[ogc]", "[ OGC ]").replace("refuse_plain", "Refuse-Plain").into(),
        FILE.replace("1h 30min", " 90 MIN ").into(),
    ];
    for bytes in saved {
        assert_eq!(print(&bytes, &[], &[]).success(), clean);
    }
}

#[test]
fn an_empty_list_is_nobody_and_not_the_default() {
    let printed =
        print(b"proxy = []\ntrust = []\nogc_allow = ''\nogc_ban = []", &[], &[]).success();
    assert_has(&printed, &["proxy = \"\"", "trust = \"\"", "# ogc_allow =", "# ogc_ban ="]);
    assert_eq!(print(printed.as_bytes(), &[], &[]).success(), printed);
}

#[test]
fn a_mistake_names_its_line_key_and_cause() {
    let cases: [(&[u8], &str); 13] = [
        (
            b"\n[tarot]\nmax_table = 5",
            "line 3: tarot.max_table: no such setting; the nearest is tarot.max_tables",
        ),
        (
            b"[tarot]\nturn_clock = 5",
            "line 2: tarot.turn_clock: no such setting; the nearest is turn_clock",
        ),
        (b"[tarot]\nabsence = 5", "line 2: tarot.absence: \"5\" is no time such as \"90s\""),
        (b"tarot.absence = '5M'", "line 1: tarot.absence: \"5M\" could be minutes or months"),
        (b"ogc.max_window = 300", "line 1: ogc.max_window: \"300\" is no number from 0 to 255"),
        (b"ogc.pace = 5", "line 1: ogc.pace: write a burst, then how many each second"),
        (b"\n\ntrust = 'home'", "line 3: trust: \"home\" is neither an address nor a range"),
        (b"services = 'chess'", "line 1: services: invalid value 'chess'"),
        (b"services = '--'", "line 1: services: invalid value '--'"),
        (b"services = 'ogc --bind=::'", "line 1: services: invalid value '--bind=::'"),
        (b"ogc-port = 1\n[ogc]\nport = 2", "line 3: ogc.port: set twice"),
        ("\nname = “Club”".as_bytes(), "line 2: "),
        (b"\n\nname = 'Zo\xe9'", "line 3: not UTF-8"),
    ];
    for (file, message) in cases {
        let error = print(file, &[], &[]).failure();
        assert!(error.contains(message), "{error}");
    }
    let error = print(b"", &[("OUDLER_TAROT_MAX_TABLES", "many")], &[]).failure();
    assert!(error.contains("OUDLER_TAROT_MAX_TABLES: \"many\" is no number"), "{error}");
    let stranger = print(b"", &[("OUDLER_SERVICE_HOST", "10.0.0.1")], &[]);
    assert!(stranger.status.success() && stranger.stderr.contains("no such setting"));
}

#[test]
fn a_limit_reaches_its_machine_and_refusals_are_logged_at_a_bounded_rate() {
    let mut server = Server::start(&["tarot", "--set=tarot.connections.total=0"]);
    let started = std::time::Instant::now();
    for _ in 0..200 {
        let guest = TcpStream::connect(server.addr("tarot")).unwrap();
        let answer = BufReader::new(guest).lines().next().unwrap().unwrap();
        assert_eq!(answer, "ERROR limit the server is full");
    }
    let log = server.process.signal("TERM").stderr;
    let refusals = log.lines().filter(|line| line.contains("127.0.0.1") && line.contains("full"));
    assert!((20..=21 + started.elapsed().as_secs()).contains(&(refusals.count() as u64)), "{log}");
}
