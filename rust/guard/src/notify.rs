//! Serves the calls that the seccomp filter hands over.

use std::collections::HashSet;
use std::ffi::CString;
use std::fs::File;
use std::io;
use std::mem::offset_of;
use std::net::SocketAddr;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::PathBuf;

use crate::address::Address;
use crate::decoy::Decoys;
use crate::judge::{Judge, Ruling};
use crate::plan::Event;
use crate::processes;

/// The kernel's own limits on an address and on the messages of one sendmmsg.
const MAX_ADDRESS: usize = size_of::<libc::sockaddr_storage>();
const MAX_MESSAGES: u32 = 1024;
const MAX_REMEMBERED: usize = 10_000;

/// Answers the calls of one program.
pub struct Server<'a> {
    listener: OwnedFd,
    judge: Judge,
    decoys: &'a Decoys,
    events: &'a File,
    reported: HashSet<(&'static str, String)>,
}

enum Answer {
    /// The kernel carries the call out.
    Continue,
    /// The call returns 0, and the kernel does nothing.
    Succeed,
    Fail(i32),
}

impl<'a> Server<'a> {
    pub fn new(listener: OwnedFd, judge: Judge, decoys: &'a Decoys, events: &'a File) -> Self {
        Self { listener, judge, decoys, events, reported: HashSet::new() }
    }

    /// Runs until the listener fails. Calls made after that fail too, so nothing gets through unjudged.
    pub fn serve(mut self) {
        let listener = self.listener.as_raw_fd();
        loop {
            // SAFETY: the struct is plain numbers, and the kernel wants it zeroed and fills it.
            let mut call: libc::seccomp_notif = unsafe { std::mem::zeroed() };
            if unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) } < 0 {
                match io::Error::last_os_error().raw_os_error() {
                    Some(libc::EINTR | libc::ENOENT) => continue,
                    _ => return,
                }
            }
            let answer = match processes::rule(&call) {
                Some(ruling) => ruling.map_or_else(Answer::Fail, |()| Answer::Continue),
                None => self.answer_network_call(&call),
            };
            let (error, flags) = match answer {
                Answer::Continue => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
                Answer::Succeed => (0, 0),
                Answer::Fail(errno) => (-errno, 0),
            };
            let answer = libc::seccomp_notif_resp { id: call.id, val: 0, error, flags };
            // SAFETY: the kernel only reads `answer`. It fails only if the caller has gone.
            unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const answer) };
        }
    }

    fn answer_network_call(&mut self, call: &libc::seccomp_notif) -> Answer {
        let (name, addresses) = decode(call);
        let addresses = match addresses {
            Ok(addresses) => addresses,
            // The caller died before it could be asked where to.
            Err(error) if error.raw_os_error() == Some(libc::ESRCH) => return Answer::Fail(libc::ESRCH),
            Err(_) => vec![Address::Other("an address that could not be read".into())],
        };
        let cwd = PathBuf::from(format!("/proc/{}/cwd", call.pid));
        let protocol = if name == "connect" { protocol(call) } else { String::new() };
        let connects_udp = matches!(protocol.as_str(), "UDP" | "UDPv6");
        let mut answer = Answer::Continue;
        for address in addresses {
            match self.judge.rule(address, &cwd, connects_udp) {
                Ruling::Proceed => {}
                Ruling::Decline(errno) => answer = Answer::Fail(errno),
                Ruling::Divert(to) => {
                    answer = match self.divert(call, to, protocol == "UDPv6") {
                        Ok(()) => Answer::Succeed,
                        // A resolver then takes the address for unusable, and puts it last.
                        Err(_) => Answer::Fail(libc::ENETUNREACH),
                    }
                }
                Ruling::Allow(destination) => self.record(name, destination, true),
                Ruling::Refuse(destination) => {
                    self.record(name, destination, false);
                    answer = Answer::Fail(libc::EACCES);
                }
            }
        }
        answer
    }

    /// Comes before the caller wakes, so it cannot exit ahead of its record.
    fn record(&mut self, call: &'static str, destination: String, allowed: bool) {
        if self.reported.len() >= MAX_REMEMBERED || self.reported.insert((call, destination.clone())) {
            Event::Connection { call, destination: &destination, allowed }.send(self.events);
        }
    }

    /// Puts a socket that leads to a decoy in the place of the caller's. Needs Linux 5.9.
    fn divert(&self, call: &libc::seccomp_notif, to: SocketAddr, ipv6_socket: bool) -> io::Result<()> {
        let socket = self.decoys.socket_for(to, ipv6_socket)?;
        let swap = libc::seccomp_notif_addfd {
            id: call.id,
            flags: libc::SECCOMP_ADDFD_FLAG_SETFD as u32,
            srcfd: socket.as_raw_fd() as u32,
            newfd: call.data.args[0] as u32,
            newfd_flags: 0,
        };
        // SAFETY: the kernel only reads `swap`.
        match unsafe {
            libc::ioctl(self.listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &raw const swap)
        } {
            ..0 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}

/// The call's name, and every address that it gives.
fn decode(call: &libc::seccomp_notif) -> (&'static str, io::Result<Vec<Address>>) {
    let (pid, arguments) = (call.pid, call.data.args);
    let messages = |count: u32| {
        let step = size_of::<libc::mmsghdr>() as u64;
        let headers = (0..count.min(MAX_MESSAGES)).map(|n| arguments[1].wrapping_add(u64::from(n) * step));
        headers.filter_map(|header| message_address(pid, header).transpose()).collect()
    };
    match i64::from(call.data.nr) {
        libc::SYS_connect => {
            ("connect", address(pid, arguments[1], arguments[2] as u32, true).map(|to| vec![to]))
        }
        libc::SYS_sendto => {
            ("sendto", address(pid, arguments[4], arguments[5] as u32, false).map(|to| vec![to]))
        }
        libc::SYS_sendmsg => ("sendmsg", messages(1)),
        libc::SYS_sendmmsg => ("sendmmsg", messages(arguments[2] as u32)),
        // Waiting for a connection reaches the network as surely as making one.
        _ if protocol(call).starts_with("UNIX") => ("listen", Ok(vec![])),
        _ => ("listen", Ok(vec![Address::Other("the network".into())])),
    }
}

fn message_address(pid: u32, header: u64) -> io::Result<Option<Address>> {
    let bytes = read_memory(pid, header, size_of::<libc::msghdr>())?;
    let name =
        bytes[offset_of!(libc::msghdr, msg_name)..].first_chunk().copied().map_or(0, u64::from_ne_bytes);
    let length =
        bytes[offset_of!(libc::msghdr, msg_namelen)..].first_chunk().copied().map_or(0, u32::from_ne_bytes);
    (name != 0 && length != 0).then(|| address(pid, name, length, false)).transpose()
}

fn address(pid: u32, at: u64, length: u32, connecting: bool) -> io::Result<Address> {
    Ok(Address::parse(&read_memory(pid, at, MAX_ADDRESS.min(length as usize))?, connecting))
}

fn read_memory(pid: u32, at: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0u8; length];
    let ours = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: length };
    let theirs = libc::iovec { iov_base: at as *mut libc::c_void, iov_len: length };
    // SAFETY: `ours` is a live buffer of that length; the kernel checks `theirs`.
    match unsafe { libc::process_vm_readv(pid as libc::pid_t, &ours, 1, &theirs, 1, 0) } {
        ..0 => Err(io::Error::last_os_error()),
        read if read as usize == length => Ok(bytes),
        _ => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

/// The kernel's name for the protocol of the call's socket, such as `UDPv6`. Empty if it cannot be read.
fn protocol(call: &libc::seccomp_notif) -> String {
    let path =
        CString::new(format!("/proc/{}/fd/{}", call.pid, call.data.args[0] as i32)).unwrap_or_default();
    let mut name = [0u8; 32];
    // SAFETY: both names end in NUL, and the buffer is as long as stated.
    unsafe { libc::getxattr(path.as_ptr(), c"system.sockprotoname".as_ptr(), name.as_mut_ptr().cast(), 32) };
    String::from_utf8_lossy(&name).trim_end_matches('\0').into()
}
