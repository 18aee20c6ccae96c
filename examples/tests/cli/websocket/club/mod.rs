//! A club behind one router, and a hoarder elsewhere. Linux gives loopback an address for each.

#![cfg(target_os = "linux")]

mod browser;
mod hoarder;

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use socket2::{Domain, Socket, Type};

use self::browser::{Player, load, page_files};
use self::hoarder::Hoarder;
use crate::harness::Server;

const PEOPLE: usize = 100;
const SEATS: usize = 4;
/// They all open the page within this.
const ARRIVAL: Duration = Duration::from_secs(2);
const PATIENCE: Duration = Duration::from_secs(120);

#[test]
fn a_hundred_people_behind_one_address_load_sit_and_resume_beside_a_hoarder() {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let server = Server::start(&["--trust=none", "--metrics=0"]);
    let web = server.addr("web");
    let files = page_files(web, "/tarot");
    assert!(files.len() >= 38, "{files:?}");
    let hoarder = Hoarder::start(&server);

    // As browsers do, they keep their connections once the page has come.
    let _connections = everyone("loaded the page", |person| {
        thread::sleep(ARRIVAL * person as u32 / PEOPLE as u32);
        load(web, &files)
    });
    let players = everyone("were dealt their cards", |person| {
        Player::sit(
            web,
            &format!("p{person}"),
            &format!("t{}", person / SEATS),
            person % SEATS == 0,
        )
    });
    let seats: Vec<_> = players.into_iter().map(Player::drop_out).collect();
    let resumed = everyone("had resumed", |person| Player::resume(web, &seats[person]));
    for (player, seat) in resumed.iter().zip(&seats) {
        assert_eq!(player.seat, *seat);
    }
    println!("{}", hoarder.stop());
}

/// Has each person act at once, and prints how long that took.
fn everyone<T: Send>(what: &str, act: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (start, act) = (Instant::now(), &act);
    let results = thread::scope(|scope| {
        let people: Vec<_> = (0..PEOPLE).map(|person| scope.spawn(move || act(person))).collect();
        people.into_iter().map(|person| person.join().unwrap()).collect()
    });
    println!("{PEOPLE} people {what} in {:.2?}", start.elapsed());
    results
}

fn connect(from: Ipv4Addr, to: SocketAddr) -> io::Result<TcpStream> {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None)?;
    socket.bind(&SocketAddr::from((from, 0)).into())?;
    socket.connect(&to.into())?;
    socket.set_read_timeout(Some(PATIENCE))?;
    Ok(socket.into())
}
