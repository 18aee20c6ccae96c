//! The file and the environment of `oudler serve`, and its machines under what was accepted.

#![no_main]

use std::ffi::OsString;
use std::net::SocketAddr;
use std::sync::LazyLock;
use std::time::Duration;

use arbitrary::Arbitrary;
use oudler::ServeOptions;
use oudler_fuzz::{Edit, Text, assert_one_line, scratch_file};
use oudler_proto::bundle::{self, Bundle, Command, Event};
use oudler_proto::engine::*;
use oudler_proto::sim::{Host, Probe, World};
use oudler_proto::tarot::bot::{self, Budget, Level};
use oudler_proto::tarot::rules::{Layout, Players};
use oudler_proto::tarot::wire::{Kind, Setup};
use oudler_proto::{feed, ogc, tarot, web};

#[rustfmt::skip]
const WORDS: &[&[u8]] = &[
    b"", b" ", b"\n", b"\r\n", b"\"", b"'", b"\"\"\"", b"[", b"]", b"{", b"}", b",", b"=", b".", b"#",
    b"-", b"--", b"/", b":", b"*", b"\\n", b"\\u001b", b"true", b"none", b"never", b"ms", b"min",
    b"years", b"0x", b"e", b"inf", b"nan", b"ogc", b"tarot", b"feed", b"web", b"::", b"::1",
    b"10.0.0.0/8", b"10.0.0.2", b"https://", b"Go", b"\xc3\xa9", b"\xef\xbb\xbf", b"\xe2\x80\xae",
];
const NUMBERS: [u64; 12] = [0, 1, 2, 3, 8, 100, 255, 1200, 65_535, 1 << 31, (1 << 32) - 1, !0];
const TIMES: [&str; 7] = ["1ms", "2ms", "150ms", "1s", "1h", "10years", "never"];
const EPOCH: Duration = Duration::from_secs(1_800_000_000);

#[derive(Arbitrary, Debug)]
struct Case {
    file: Vec<(u8, Value)>,
    environment: Vec<(u8, Value)>,
    edits: Vec<Edit>,
    as_utf16: bool,
}

#[derive(Arbitrary, Debug)]
enum Value {
    /// One of the extremes of the key's own kind.
    Extreme(u8, u8),
    Quoted(Text),
    Bare(Text),
}

/// Each key, with its default.
static KEYS: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let (defaults, mut section) = (read(b"", &[], &[]).unwrap().print(), String::new());
    let key = |line: &str| {
        if let Some(name) = line.strip_prefix('[') {
            section = name.replace(']', ".");
        }
        let (name, default) = line.trim_start_matches("# ").split_once(" =")?;
        Some((format!("{section}{name}"), default.trim().into()))
    };
    defaults.lines().filter_map(key).collect()
});

libfuzzer_sys::fuzz_target!(|case: Case| run(case));

fn run(case: Case) {
    let (file, environment) = (case.file(), case.environment());
    let printed = match read(&file, &environment, &[]) {
        Ok(options) => options.print(),
        Err(error) => {
            let line = assert_one_line(&error);
            return assert!(line.contains(".toml, line ") || line.starts_with("OUDLER_"), "{line}");
        }
    };
    assert_eq!(read(printed.as_bytes(), &[], &[]).unwrap().print(), printed);

    // No input may have a host looked up, a file of its choice read, or millions of wanderers made.
    let layout = Layout::shuffled(Players::ALL[0], &mut Seed::from_number(1).random());
    let deals = scratch_file("deals.txt", layout.to_string().as_bytes());
    let deals = format!("--deals={}", deals.display());
    let pinned = [&deals, "--announce=127.0.0.1", "--entities=2"];
    if let Err(error) = serve(&read(&file, &environment, &pinned).unwrap()) {
        assert_one_line(&error);
    }
}

fn read(
    file: &[u8],
    environment: &[(OsString, OsString)],
    args: &[&str],
) -> anyhow::Result<ServeOptions> {
    let config = format!("--config={}", scratch_file("oudler.toml", file).display());
    ServeOptions::read([config.as_str()].iter().chain(args), environment.to_vec())
}

impl Case {
    fn file(&self) -> Vec<u8> {
        let lines = self.file.iter().map(spell).map(|(key, value)| format!("{key} = {value}\n"));
        let text = lines.collect::<String>().into_bytes();
        let bytes = self.edits.iter().fold(text, |text, edit| edit.apply(&text, WORDS));
        if !self.as_utf16 {
            return bytes;
        }
        let text = format!("\u{feff}{}", String::from_utf8_lossy(&bytes));
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    }

    fn environment(&self) -> Vec<(OsString, OsString)> {
        let variable = |(key, value): (&str, String)| {
            let name = format!("OUDLER_{}", key.to_uppercase().replace('.', "_"));
            (name.into(), value.trim_matches('"').into())
        };
        self.environment.iter().map(spell).map(variable).collect()
    }
}

fn spell((index, value): &(u8, Value)) -> (&'static str, String) {
    let (key, default) = &KEYS[usize::from(*index) % KEYS.len()];
    let number = |index: &u8| NUMBERS[usize::from(*index) % NUMBERS.len()];
    let text = |text: &Text| String::from_utf8_lossy(&text.spell(WORDS)).into_owned();
    let value = match (value, default.as_bytes()) {
        (Value::Extreme(burst, pace), [b'[', ..]) => {
            format!("[{}, {}]", number(burst), number(pace))
        }
        (Value::Extreme(index, _), [b'"', ..]) => {
            format!("\"{}\"", TIMES[usize::from(*index) % TIMES.len()])
        }
        (Value::Extreme(index, _), _) => number(index).to_string(),
        (Value::Quoted(words), _) => format!("\"{}\"", text(words)),
        (Value::Bare(words), _) => text(words),
    };
    (key, value)
}

/// Runs the machines with a client of each kind, long after, and again from what they saved.
fn serve(options: &ServeOptions) -> anyhow::Result<()> {
    let (mut world, mut stores) = (World::new(0), Default::default());
    let server = world.add([127, 0, 0, 1].into(), boot(options, &stores)?);
    let player = visit(&mut world, server);
    for step in 0..12 {
        if step == 9 {
            world.set_clock(server, world.clock(server) + Duration::from_hours(11 * 366 * 24));
        }
        if step == 11 {
            world.stop(server);
        }
        world.run_for(Duration::from_millis(if step == 8 { 450 } else { 20 }));
        for event in world.events(server) {
            answer(event, &mut stores).into_iter().for_each(|it| world.command(server, it));
        }
        let known = world.machine(player).knowledge();
        if let Some(action) = known.and_then(|it| bot::decide(it, Level::Easy, Budget::ZERO, 0)) {
            world.command(player, tarot::PlayerCommand::Act(action));
        }
        if step == 8 {
            boot(options, &stores)?;
        }
    }
    Ok(())
}

fn boot(options: &ServeOptions, [games, tables]: &[Stored; 2]) -> anyhow::Result<Engine<Bundle>> {
    let mut parts = options.parts()?;
    parts.registry.iter_mut().for_each(|it| it.restore(Time::ZERO, EPOCH, games).unwrap());
    parts.tarot.iter_mut().for_each(|it| it.restore(Time::ZERO, EPOCH, tables).unwrap());
    Ok(Engine::with_config(Bundle::new(parts), options.engine_config()))
}

/// Opens the server's ports, and sends a client to each.
fn visit(world: &mut World, server: Host<Bundle>) -> Host<tarot::Player> {
    let (seed, game) = (|| Seed::from_number(1), || ogc::Game::new("Go"));
    let registry = world.bind(server, ogc::PORT, bundle::OGC);
    let mut listen = |service, framing| {
        let addr = world.listen(server, 0, service, framing);
        world.command(server, Command::Advertise { service, port: addr.port(), game: game() });
        Endpoint::tcp(addr, framing)
    };
    let (tables, feed) =
        (listen(bundle::TAROT, tarot::FRAMING), listen(bundle::FEED, feed::FRAMING));
    let web = world.listen(server, 0, bundle::WEB, web::FRAMING);

    let registries = || vec![registry];
    let host = ogc::HostConfig { registries: registries(), ..Default::default() };
    let host = add(world, ogc::Host::new(host, seed()));
    world.command(host, ogc::HostCommand::Announce { key: 1, port: Some(1), game: game() });
    let browser = ogc::BrowserConfig { registries: registries(), ..Default::default() };
    add(world, ogc::Browser::new(browser, seed()));
    let plain = add(world, Probe::default());
    world.with(plain, |_, _, out| {
        out.send_to(registry, "GAME:Chess\t1\tFriday\tTCP4\t1\t2\twaiting");
        out.send_to(registry, "LISTALL");
        let conn = out.dial(&Endpoint::tcp(web, Framing::Lines));
        out.send(
            conn,
            "GET / HTTP/1.1\r\nHost: a\r\n\r\nGET /games.json HTTP/1.1\r\nHost: a\r\n\r",
        );
    });
    for endpoint in [feed, websocket(web)] {
        add(world, feed::Replica::new(feed::ReplicaConfig::new(endpoint)));
    }

    let player = tarot::PlayerConfig::new(tables, "Ann".parse().unwrap());
    let player = add(world, tarot::Player::new(player, seed()));
    let setup = Setup::new(Kind::Solo, Players::ALL[0]);
    let table = tarot::Destination::JoinOrCreate("t".parse().unwrap(), setup);
    world.command(player, tarot::PlayerCommand::Go(table));
    player
}

fn websocket(web: SocketAddr) -> Endpoint {
    Endpoint::websocket(web, "ws://a/feed", Payload::Binary, Seed::from_number(1)).unwrap()
}

fn add<M: Machine + 'static>(world: &mut World, client: M) -> Host<M> {
    world.add([10, 0, 0, 2].into(), Engine::new(client))
}

fn answer(event: Event, [games, tables]: &mut [Stored; 2]) -> Option<Command> {
    let store = |stored: &mut Stored, save: Save| {
        stored.apply(&save);
        save.saved(EPOCH)
    };
    Some(match event {
        Event::Registry(ogc::RegistryEvent::Save(save)) => {
            Command::Registry(store(games, save).into())
        }
        Event::Tarot(tarot::ServerEvent::Save(save)) => Command::Tarot(store(tables, save).into()),
        Event::Web(query) => {
            Command::Web(web::Answer { conn: query.conn, response: web::Response::not_found() })
        }
        _ => return None,
    })
}
