//! A machine on a thread of its own.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};

use oudler_runtimes::proto::engine::{Engine, Framing, Machine, Service};
use oudler_runtimes::{Control, Handle, Node, Runtime};

use crate::PATIENCE;

/// A free port of 127.0.0.1.
pub const LOOPBACK: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

/// A node that runs on its own thread until it is stopped or dropped.
pub struct Spawned<M: Machine> {
    handle: Handle<M::Command>,
    events: Receiver<M::Event>,
    thread: Option<JoinHandle<M>>,
}

impl<M: Machine<Command: Send, Event: Send> + Send + 'static> Spawned<M> {
    /// Serves `machine` on a free TCP port.
    pub fn tcp(runtime: Runtime, machine: M, framing: Framing) -> (Self, SocketAddr) {
        let mut node = Node::new(Engine::new(machine));
        let addr = node.listen(LOOPBACK, Service::MAIN, framing).unwrap();
        (Spawned::node(runtime, node), addr)
    }

    /// Serves `machine` on a free UDP port.
    pub fn udp(runtime: Runtime, machine: M) -> (Self, SocketAddr) {
        let mut node = Node::new(Engine::new(machine));
        let addr = node.bind(LOOPBACK, Service::MAIN).unwrap();
        (Spawned::node(runtime, node), addr)
    }

    /// Runs a machine that opens its own sockets.
    pub fn client(runtime: Runtime, machine: M) -> Self {
        Spawned::node(runtime, Node::new(Engine::new(machine)))
    }

    /// Runs `node`, keeping its events for [`event`](Self::event).
    pub fn node(runtime: Runtime, node: Node<M>) -> Self {
        Spawned::filtered(runtime, node, |event, _| Some(event))
    }

    /// Runs `node`, keeping only the events that `on_event` gives back.
    pub fn filtered(
        runtime: Runtime,
        node: Node<M>,
        mut on_event: impl FnMut(M::Event, &mut Control<'_, M>) -> Option<M::Event> + Send + 'static,
    ) -> Self {
        let (handle, (sender, events)) = (node.handle(), mpsc::channel());
        let thread = thread::spawn(move || {
            let keep = |event, control: &mut Control<'_, M>| {
                on_event(event, control).into_iter().for_each(|event| drop(sender.send(event)));
            };
            runtime.run(node, keep).unwrap()
        });
        Spawned { handle, events, thread: Some(thread) }
    }

    /// The node's handle.
    pub fn handle(&self) -> &Handle<M::Command> {
        &self.handle
    }

    /// Sends the machine a command.
    pub fn command(&self, command: M::Command) {
        self.handle.send(command).unwrap();
    }

    /// Waits for the next event.
    pub fn event(&self) -> M::Event {
        self.events.recv_timeout(PATIENCE).expect("no event came")
    }

    /// Skips events until `pick` takes one.
    pub fn find_event<T>(&self, mut pick: impl FnMut(M::Event) -> Option<T>) -> T {
        let start = std::time::Instant::now();
        loop {
            if let Some(found) = pick(self.event()) {
                return found;
            }
            assert!(start.elapsed() < PATIENCE, "the event never came");
        }
    }

    /// Stops the node cleanly, and gives its machine back.
    pub fn stop(mut self) -> M {
        self.handle.stop();
        self.thread.take().unwrap().join().unwrap()
    }
}

impl<M: Machine> Drop for Spawned<M> {
    fn drop(&mut self) {
        self.handle.stop();
        let crashed = self.thread.take().is_some_and(|thread| thread.join().is_err());
        assert!(!crashed || thread::panicking(), "the node panicked");
    }
}
