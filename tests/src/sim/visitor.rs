//! A web browser, and the pages that it asks for.

use oudler_proto::engine::{ConnId, Endpoint, Framing, Input, Time};
use oudler_proto::web::{self, Answer, Asset, Query, Response};

use super::client::{Actor, Out};
use super::server::Server;
use super::stage::{Phase, SERVER, Stage};

pub const PAGE: Asset = Asset { path: "/", content_type: "text/html", body: &[b'.'; 3000] };

/// The application's answer names the question, so that one for another visitor shows.
pub fn answer(query: &Query) -> Answer {
    Answer { conn: query.conn, response: Response::json(query.query.clone().into()) }
}

#[derive(Default)]
pub struct Visitor {
    conn: Option<ConnId>,
    is_open: bool,
    /// The body that it waits for.
    awaited: Option<Vec<u8>>,
    received: Vec<u8>,
    served_since_storm: bool,
}

impl Visitor {
    fn ask(&mut self, conn: ConnId, stage: &mut Stage, out: &mut Out<'_>) {
        let number = stage.dice.below(1 << 20);
        let (path, body) = match stage.dice.one_in(2) {
            true => (PAGE.path.into(), PAGE.body.into()),
            false => (format!("/echo?{number}"), number.to_string().into()),
        };
        out.send(conn, format_args!("GET {path} HTTP/1.1\r\nHost: server\r\n\r\n"));
        self.awaited = Some(body);
    }

    fn read(&mut self, stage: &mut Stage) -> Option<()> {
        let (head, body) = str::from_utf8(&self.received).ok()?.split_once("\r\n\r\n")?;
        let length = head.lines().find_map(|line| line.strip_prefix("Content-Length: "));
        let length = length.and_then(|it| it.parse().ok()).expect("an answer has a length");
        let (body, awaited) = (body.as_bytes().get(..length)?, self.awaited.take());
        if head.starts_with("HTTP/1.1 200 ") {
            assert_eq!(Some(body), awaited.as_deref(), "a visitor got the wrong page");
            self.served_since_storm = stage.phase > Phase::Storm;
            stage.counts.add("web: pages checked");
        } else {
            assert!(head.starts_with("HTTP/1.1 408 "), "an honest visitor got {head}");
            self.is_open = false;
        }
        self.received.drain(..head.len() + 4 + length);
        Some(())
    }
}

impl Actor for Visitor {
    fn handle(&mut self, _: Time, input: Input<'_>, stage: &mut Stage, _: &mut Out<'_>) {
        match input {
            Input::Opened { .. } => self.is_open = true,
            Input::Message { payload, .. } => {
                self.received.extend(payload);
                while self.read(stage).is_some() {}
            }
            Input::Closed { .. } => {
                *self = Visitor { served_since_storm: self.served_since_storm, ..Self::default() };
            }
            _ => {}
        }
    }

    fn whim(&mut self, _: Time, stage: &mut Stage, out: &mut Out<'_>) {
        let server = Endpoint::tcp((SERVER, web::PORT).into(), Framing::Raw);
        match self.conn {
            None => self.conn = Some(out.dial(&server)),
            Some(conn) if stage.dice.one_in(10) => out.close(conn),
            Some(conn) if self.is_open && self.awaited.is_none() => self.ask(conn, stage, out),
            Some(_) => {}
        }
    }

    fn unsettled(&self, _: &Server, _: &Stage) -> Option<String> {
        (!self.served_since_storm).then(|| "has not been served".into())
    }
}
