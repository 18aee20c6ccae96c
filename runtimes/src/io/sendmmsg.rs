//! Linux's fast path: many datagrams in one system call, each with its own source address, and
//! runs to one peer as one segmented message (GSO).
//!
//! This is the libraries' only unsafe code. The safe wrappers of `sendmmsg` have no control
//! messages for each datagram, which would cost a wildcard socket one call for each.

#![allow(unsafe_code)]

use std::cell::RefCell;
use std::net::IpAddr;
use std::os::fd::AsRawFd;
use std::{io, mem};

use socket2::{SockAddr, Socket};

use super::port::Outgoing;

const DATAGRAMS_PER_CALL: usize = 256;
/// A segmented message must fit in one IP packet.
const MAX_MESSAGE_BYTES: usize = 65_000;

thread_local! {
    /// Kept between calls so that sending allocates nothing. Its pointers are valid only during one.
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// Sends at least one datagram and returns how many, or the error that the first message met.
pub(super) fn send<'a>(
    socket: &Socket,
    datagrams: impl Iterator<Item = Outgoing<'a>>,
    max_segments: usize,
) -> io::Result<usize> {
    SCRATCH.with_borrow_mut(|scratch| {
        scratch.gather(datagrams.take(DATAGRAMS_PER_CALL), max_segments);
        scratch.write_headers();
        let Scratch { headers, messages, .. } = scratch;
        // SAFETY: each header points into `scratch`, unchanged since `write_headers`, and at
        // payloads that are borrowed for 'a. The kernel writes only to the headers.
        let sent = unsafe {
            libc::sendmmsg(socket.as_raw_fd(), headers.as_mut_ptr(), headers.len() as _, 0)
        };
        let sent = usize::try_from(sent).map_err(|_| io::Error::last_os_error())?;
        Ok(messages[..sent].iter().map(|message| message.segments).sum())
    })
}

/// Turns off what quinn-udp has the kernel attach to each datagram, and nothing here reads.
pub(super) fn decline_extras(socket: &Socket) {
    let off: libc::c_int = 0;
    let extras = [
        (libc::SOL_SOCKET, libc::SO_TIMESTAMPNS),
        (libc::IPPROTO_IP, libc::IP_RECVTOS),
        (libc::IPPROTO_IPV6, libc::IPV6_RECVTCLASS),
    ];
    for (level, name) in extras {
        // SAFETY: the value is an integer of the length given. A failure costs only speed.
        unsafe {
            libc::setsockopt(
                socket.as_raw_fd(),
                level,
                name,
                (&raw const off).cast(),
                size_of_val(&off) as _,
            );
        }
    }
}

#[derive(Default)]
struct Scratch {
    payloads: Vec<libc::iovec>,
    messages: Vec<Message>,
    headers: Vec<libc::mmsghdr>,
}

/// One datagram, or a run of them to one peer.
struct Message {
    to: SockAddr,
    from: Option<IpAddr>,
    segment_bytes: usize,
    segments: usize,
    /// How many of the payloads are its own.
    pieces: usize,
    control: Control,
}

impl Scratch {
    fn gather<'a>(&mut self, datagrams: impl Iterator<Item = Outgoing<'a>>, max_segments: usize) {
        self.payloads.clear();
        self.messages.clear();
        let mut previous: Option<Outgoing<'_>> = None;
        for next in datagrams {
            let Outgoing { to, from, payload } = next;
            let piece = libc::iovec {
                iov_base: payload.as_ptr().cast_mut().cast(),
                iov_len: payload.len(),
            };
            match (self.messages.last_mut(), previous.replace(next)) {
                // Only a run's last segment may be shorter than the others.
                (Some(run), Some(previous))
                    if (previous.to, previous.from) == (to, from)
                        && previous.payload.len() == run.segment_bytes
                        && (1..=run.segment_bytes).contains(&payload.len())
                        && run.segments < max_segments
                        && (run.segments + 1) * run.segment_bytes <= MAX_MESSAGE_BYTES =>
                {
                    run.segments += 1;
                    match self.payloads.last_mut() {
                        // The kernel copies one long piece faster than many short ones.
                        Some(last) if previous.payload.as_ptr_range().end == payload.as_ptr() => {
                            last.iov_len += piece.iov_len;
                        }
                        _ => {
                            self.payloads.push(piece);
                            run.pieces += 1;
                        }
                    }
                }
                _ => {
                    self.payloads.push(piece);
                    self.messages.push(Message {
                        to: to.into(),
                        from,
                        segment_bytes: payload.len(),
                        segments: 1,
                        pieces: 1,
                        control: Control::default(),
                    });
                }
            }
        }
    }

    fn write_headers(&mut self) {
        self.headers.clear();
        let mut payloads = &self.payloads[..];
        for message in &mut self.messages {
            let (own, rest) = payloads.split_at(message.pieces);
            payloads = rest;
            message.write_control();
            // SAFETY: a C struct of integers and pointers, for which all zeroes is valid.
            let mut header: libc::mmsghdr = unsafe { mem::zeroed() };
            header.msg_hdr.msg_name = message.to.as_ptr().cast_mut().cast();
            header.msg_hdr.msg_namelen = message.to.len();
            header.msg_hdr.msg_iov = own.as_ptr().cast_mut();
            header.msg_hdr.msg_iovlen = own.len() as _;
            header.msg_hdr.msg_control = message.control.words.as_mut_ptr().cast();
            header.msg_hdr.msg_controllen = message.control.len as _;
            self.headers.push(header);
        }
    }
}

impl Message {
    fn write_control(&mut self) {
        match self.from {
            Some(IpAddr::V4(ip)) => {
                let ipi_spec_dst = libc::in_addr { s_addr: u32::from_ne_bytes(ip.octets()) };
                let info = libc::in_pktinfo {
                    ipi_ifindex: 0,
                    ipi_spec_dst,
                    ipi_addr: libc::in_addr { s_addr: 0 },
                };
                self.control.push(libc::IPPROTO_IP, libc::IP_PKTINFO, info);
            }
            Some(IpAddr::V6(ip)) => {
                let info = libc::in6_pktinfo {
                    ipi6_ifindex: 0,
                    ipi6_addr: libc::in6_addr { s6_addr: ip.octets() },
                };
                self.control.push(libc::IPPROTO_IPV6, libc::IPV6_PKTINFO, info);
            }
            None => {}
        }
        if self.segments > 1 {
            self.control.push(libc::SOL_UDP, libc::UDP_SEGMENT, self.segment_bytes as u16);
        }
    }
}

/// Room for a source address and a segment size, aligned for `cmsghdr`.
#[derive(Default)]
struct Control {
    words: [u64; 8],
    len: usize,
}

impl Control {
    fn push<T: Copy>(&mut self, level: libc::c_int, kind: libc::c_int, value: T) {
        let size = size_of::<T>() as libc::c_uint;
        // SAFETY: these two only compute lengths.
        let (len, space) = unsafe { (libc::CMSG_LEN(size), libc::CMSG_SPACE(size) as usize) };
        assert!(self.len + space <= size_of_val(&self.words), "no room for a control message");
        // SAFETY: the header and its data lie within `words`, as just asserted. The header is
        // aligned, as `self.len` is a sum of `CMSG_SPACE`s, and starts as valid zeroes.
        unsafe {
            let header = self.words.as_mut_ptr().byte_add(self.len).cast::<libc::cmsghdr>();
            ((*header).cmsg_len, (*header).cmsg_level, (*header).cmsg_type) =
                (len as _, level, kind);
            libc::CMSG_DATA(header).cast::<T>().write_unaligned(value);
        }
        self.len += space;
    }
}
