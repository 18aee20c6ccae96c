//! Another implementation's WebSocket client, on each of the web port's paths.

mod club;

use std::net::TcpStream;

use tungstenite::protocol::frame::Frame;
use tungstenite::protocol::frame::coding::{CloseCode, Data, OpCode};
use tungstenite::{Error, Message, WebSocket};

use crate::harness::Server;

struct Client(WebSocket<TcpStream>);

impl Client {
    fn open(server: &Server, path: &str) -> Client {
        let addr = server.addr("web");
        let stream = TcpStream::connect(addr).unwrap();
        Client(tungstenite::client(format!("ws://{addr}{path}"), stream).unwrap().0)
    }

    /// Sends a message a byte a fragment, with a ping in the middle, and waits for the pong.
    fn send_in_pieces(&mut self, kind: Data, message: &[u8]) {
        for (index, &byte) in message.iter().enumerate() {
            let opcode = OpCode::Data(if index == 0 { kind } else { Data::Continue });
            let frame = Frame::message(vec![byte], opcode, index + 1 == message.len());
            self.0.send(Message::Frame(frame)).unwrap();
            if index == 1 {
                self.0.send(Message::Ping("there?".into())).unwrap();
                self.skip_to(|message| *message == Message::Pong("there?".into()));
            }
        }
    }

    fn skip_to(&mut self, wanted: impl Fn(&Message) -> bool) -> Message {
        std::iter::repeat_with(|| self.0.read().unwrap()).find(wanted).unwrap()
    }

    fn close(mut self) {
        self.0.close(None).unwrap();
        let answer = self.skip_to(Message::is_close);
        assert!(matches!(answer, Message::Close(Some(frame)) if frame.code == CloseCode::Normal));
        assert!(matches!(self.0.read(), Err(Error::ConnectionClosed)));
    }
}

#[test]
fn the_tarot_path_carries_a_line_a_text_message() {
    let server = Server::start(&[]);
    let mut client = Client::open(&server, "/tarot");
    client.send_in_pieces(Data::Text, "SAY_nick Zoé".as_bytes());
    client.skip_to(|message| *message == Message::text("ASK_game"));
    client.send_in_pieces(Data::Text, b"SAY_game create tarot 3 den\r\n");
    client.skip_to(|message| *message == Message::text("INFO_resume 1 3 Zoé - - - - 0 - - - -"));
    client.close();
}

#[test]
fn a_malformed_feed_packet_is_a_protocol_error() {
    let server = Server::start(&[]);
    for packets in [&[&[0xee][..]][..], &[&[0, 1, 0, 0, 0], &[1]]] {
        let mut client = Client::open(&server, "/feed");
        packets.iter().for_each(|&it| client.0.send(Message::binary(it.to_vec())).unwrap());
        let close = client.skip_to(Message::is_close);
        assert!(matches!(close, Message::Close(Some(frame)) if frame.code == CloseCode::Protocol));
    }
}

#[test]
fn the_feed_paths_carry_a_packet_a_binary_message() {
    let server = Server::start(&[]);
    for path in ["/feed", "/"] {
        let mut client = Client::open(&server, path);
        client.send_in_pieces(Data::Binary, &[0, 1, 0, 0, 0]);
        assert_eq!(client.0.read().unwrap(), Message::binary(vec![0, 1, 0, 0, 0, 1]));
        let spawn = client.skip_to(|message| message.clone().into_data().starts_with(&[1, 10]));
        assert_eq!((spawn.is_binary(), spawn.len()), (true, 23));
        client.close();
    }
}
