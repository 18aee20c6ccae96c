//! Plain clients that remember what they were told, and give an error when the server dies.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::net::{SocketAddr, TcpStream, UdpSocket};
use std::time::Duration;

use crate::harness::Server;

const PATIENCE: Duration = Duration::from_secs(60);

/// The person at a solo table of four, who gives each question its first choice.
pub struct Seat {
    stream: BufReader<TcpStream>,
    choices: String,
    answer: Option<String>,
    pub ticket: String,
    pub account: Account,
    pub notices: Vec<String>,
}

/// The game as it was told.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Account {
    pub sheet: Vec<String>,
    pub totals: String,
    /// The present deal's number, and its lines without the questions.
    pub number: u32,
    pub deal: Vec<String>,
}

impl Seat {
    pub fn solo(server: &Server, id: &str) -> io::Result<Seat> {
        Seat::enter(server.addr("tarot"), &format!("create solo 4 {id} level=easy"))
    }

    pub fn resume(server: &Server, ticket: &str) -> io::Result<Seat> {
        Seat::enter(server.addr("tarot"), &format!("resume {ticket}"))
    }

    /// Returns once the first question has come.
    pub fn enter(server: SocketAddr, entry: &str) -> io::Result<Seat> {
        let mut stream = TcpStream::connect(server)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.write_all(format!("SAY_nick Ann\nSAY_game {entry}\n").as_bytes())?;
        let (choices, answer, ticket, account, notices) = Default::default();
        let mut seat =
            Seat { stream: BufReader::new(stream), choices, answer, ticket, account, notices };
        seat.await_question().map(|()| seat)
    }

    /// Answers, and waits for the next question.
    pub fn step(&mut self) -> io::Result<()> {
        let answer = self.answer.take().unwrap();
        self.stream.get_mut().write_all(format!("{answer}\n").as_bytes())?;
        self.await_question()
    }

    pub fn finish_deal(&mut self) -> io::Result<()> {
        self.step()?;
        while !self.account.deal.last().unwrap().starts_with("INFO_end_of_game") {
            self.step()?;
        }
        Ok(())
    }

    /// Returns once the server has taken note.
    pub fn leave(&mut self) -> io::Result<()> {
        self.stream.get_mut().write_all(b"SAY_leave\n")?;
        let mut lines = (&mut self.stream).lines();
        while lines.next().ok_or(ErrorKind::UnexpectedEof)?? != "ASK_game" {}
        Ok(())
    }

    pub fn hear(&mut self) -> io::Result<()> {
        let mut line = String::new();
        self.stream.read_line(&mut line)?;
        let line = line.strip_suffix('\n').ok_or(ErrorKind::UnexpectedEof)?;
        let (command, rest) = line.split_once(' ').unwrap_or((line, ""));
        let first = |count| self.choices.split(' ').take(count).collect::<Vec<_>>().join(" ");
        match command {
            "ERROR" => panic!("{line}"),
            "INFO" => self.notices.push(rest.into()),
            "INFO_token" => self.ticket = rest.into(),
            "INFO_choices" => self.choices = rest.into(),
            "INFO_sheet" => {
                self.account.sheet.push(line.into());
                self.account.totals = rest.splitn(11, ' ').last().unwrap().into();
            }
            "INFO_resume" => self.account.totals = rest.splitn(8, ' ').last().unwrap().into(),
            "INFO_deal" => {
                self.account.number = rest.split(' ').next().unwrap().parse().unwrap();
                self.account.deal.clear();
            }
            "INFO_cards_in_hand" | "INFO_bids" | "INFO_cards_on_board" | "INFO_end_of_game" => {
                self.account.deal.push(line.into());
            }
            "ASK_bid" => self.answer = Some("SAY_bid PASSE".into()),
            "ASK_card" => self.answer = Some(format!("SAY_card {}", first(1))),
            "ASK_announce" => self.answer = Some("SAY_announce NONE".into()),
            "ASK_play_again" => self.answer = Some("SAY_play_again YES".into()),
            _ => {}
        }
        Ok(())
    }

    fn await_question(&mut self) -> io::Result<()> {
        while self.answer.is_none() {
            self.hear()?;
        }
        Ok(())
    }
}

/// An old host, which announces its game once.
pub fn host(server: &Server, name: &str) -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let game = format!("GAME:Chess\t1.0\t{name}\tTCP4\t1\t2\topen\n");
    socket.send_to(game.as_bytes(), server.addr("ogc")).unwrap();
    socket
}

/// The ids and names of the games that a browser hears of, until it has heard of `last`.
pub fn games(server: &Server, last: &str) -> io::Result<BTreeSet<(u32, String)>> {
    let socket = UdpSocket::bind("127.0.0.1:0")?;
    socket.set_read_timeout(Some(PATIENCE))?;
    socket.send_to(b"LISTGAMES:Chess\n", server.addr("ogc"))?;
    let (mut games, mut buffer) = (BTreeSet::<(u32, String)>::new(), [0; 2048]);
    while !games.iter().any(|(_, name)| name == last) {
        let length = socket.recv(&mut buffer)?;
        for line in String::from_utf8_lossy(&buffer[..length]).lines() {
            let fields: Vec<_> = line.strip_prefix("ENTRY:").unwrap().split('\t').collect();
            games.insert((fields[0].parse().unwrap(), fields[6].into()));
        }
    }
    Ok(games)
}
