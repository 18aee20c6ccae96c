//! Plain blocking clients that share no code with the engine.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream, UdpSocket};
use std::time::Duration;

/// How long a test waits for something before it fails as hung.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// A TCP client. Every method panics if it cannot do as it says.
pub struct TcpClient(BufReader<TcpStream>);

impl TcpClient {
    /// Connects.
    pub fn connect(server: SocketAddr) -> TcpClient {
        TcpStream::connect(server).unwrap().into()
    }

    /// The socket.
    pub fn stream(&self) -> &TcpStream {
        self.0.get_ref()
    }

    /// Writes bytes as they are.
    pub fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.stream().write_all(bytes.as_ref()).unwrap();
    }

    /// Writes a line and its LF.
    pub fn send_line(&mut self, line: &str) {
        self.send(format!("{line}\n"));
    }

    /// Writes a packet after its length.
    pub fn send_packet(&mut self, packet: &[u8]) {
        self.send([&u16::try_from(packet.len()).unwrap().to_le_bytes(), packet].concat());
    }

    /// Reads exactly `count` bytes.
    pub fn bytes(&mut self, count: usize) -> Vec<u8> {
        let mut bytes = vec![0; count];
        self.0.read_exact(&mut bytes).unwrap();
        bytes
    }

    /// Reads a line, without its LF.
    pub fn line(&mut self) -> String {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        assert_eq!(line.pop(), Some('\n'), "the server closed the connection");
        line
    }

    /// Skips to the first line that starts with `prefix`.
    pub fn line_starting(&mut self, prefix: &str) -> String {
        std::iter::repeat_with(|| self.line()).find(|line| line.starts_with(prefix)).unwrap()
    }

    /// Reads a packet, without its length.
    pub fn packet(&mut self) -> Vec<u8> {
        let length = self.bytes(2);
        self.bytes(u16::from_le_bytes([length[0], length[1]]).into())
    }

    /// Reads until the server closes the connection in good order.
    pub fn rest(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.0.read_to_end(&mut bytes).unwrap();
        bytes
    }
}

impl From<TcpStream> for TcpClient {
    fn from(stream: TcpStream) -> TcpClient {
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        TcpClient(BufReader::new(stream))
    }
}

/// A UDP client that hears only from the address that it asks.
pub struct UdpClient(UdpSocket);

impl UdpClient {
    /// A client on a free port of the server's own loopback address.
    pub fn connect(server: SocketAddr) -> UdpClient {
        UdpClient::connect_from(SocketAddr::new(server.ip(), 0), server)
    }

    /// A client at `local`.
    pub fn connect_from(local: SocketAddr, server: SocketAddr) -> UdpClient {
        let socket = UdpSocket::bind(local).unwrap();
        socket.connect(server).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        UdpClient(socket)
    }

    /// The socket.
    pub fn socket(&self) -> &UdpSocket {
        &self.0
    }

    /// Sends a datagram.
    pub fn send(&self, payload: impl AsRef<[u8]>) {
        self.0.send(payload.as_ref()).unwrap();
    }

    /// Waits for a datagram.
    pub fn receive(&self) -> Vec<u8> {
        let mut buffer = [0; 65_536];
        let len = self.0.recv(&mut buffer).unwrap();
        buffer[..len].to_vec()
    }
}
