//! Network namespaces that have no name, and end with the test.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::os::fd::AsFd;
use std::process::{Child, Command, Stdio};
use std::thread;

use oudler_runtimes::Node;
use oudler_runtimes::proto::engine::{Engine, Machine, Service};
use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};

/// Lives as long as a process that waits for this one's end of a pipe to close.
pub struct Namespace(Child);

impl Namespace {
    pub fn new() -> Namespace {
        let mut holder = Command::new("unshare")
            .args(["--net", "sh", "-c", "ip link set lo up && echo ready && exec cat"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let said = BufReader::new(holder.stdout.take().unwrap()).lines().next();
        let namespace = Namespace(holder);
        assert!(said.is_some(), "cannot make a network namespace; run this as root");
        namespace
    }

    /// Runs shell commands inside, and returns what they print.
    pub fn sh(&self, script: &str) -> String {
        let output = self.inside(|| Command::new("sh").args(["-ec", script]).output()).unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Lays a cable, whose ends have that name and those addresses. It carries datagrams one by
    /// one, so that each is lost on its own.
    pub fn connect(&self, other: &Namespace, name: &str, addresses: [&str; 2]) {
        self.sh(&format!("ip link add {name} type veth peer name {name} netns {}", other.0.id()));
        for (end, address) in [self, other].into_iter().zip(addresses) {
            end.sh(&format!(
                "ip addr add {address} dev {name}; ip link set {name} gso_max_segs 1 up"
            ));
        }
    }

    /// A node whose socket is inside, wherever it then runs.
    pub fn node<M: Machine<Command: Send, Event: Send> + Send>(
        &self,
        addr: SocketAddr,
        machine: M,
    ) -> Node<M> {
        let mut node = Node::new(Engine::new(machine));
        self.inside(|| node.bind(addr, Service::MAIN)).unwrap();
        node
    }

    pub fn inside<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        let namespace = File::open(format!("/proc/{}/ns/net", self.0.id())).unwrap();
        let enter_and_work = || {
            move_into_link_name_space(namespace.as_fd(), Some(LinkNameSpaceType::Network)).unwrap();
            work()
        };
        thread::scope(|scope| scope.spawn(enter_and_work).join().unwrap())
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.0.wait();
    }
}
