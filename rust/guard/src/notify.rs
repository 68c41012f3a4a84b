//! Serves the calls that the seccomp filter hands over.

use std::collections::HashSet;
use std::ffi::CString;
use std::fs::File;
use std::io;
use std::mem::offset_of;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::PathBuf;

use crate::address::Address;
use crate::judge::{Judge, Ruling};
use crate::plan::Event;

/// The kernel's own limits on an address and on the messages of one sendmmsg.
const MAX_ADDRESS: usize = size_of::<libc::sockaddr_storage>();
const MAX_MESSAGES: u32 = 1024;
const MAX_REMEMBERED: usize = 10_000;

/// Runs until the listener fails. Calls made after that fail too, so nothing gets through unjudged.
pub fn serve(listener: &OwnedFd, mut judge: Judge, events: &File) {
    let mut reported = HashSet::new();
    loop {
        // SAFETY: the struct is plain numbers, and the kernel wants it zeroed and fills it.
        let mut call: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        if unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) } < 0 {
            match io::Error::last_os_error().raw_os_error() {
                Some(libc::EINTR | libc::ENOENT) => continue,
                _ => return,
            }
        }
        let (name, addresses) = decode(&call);
        let addresses = match addresses {
            Ok(addresses) => addresses,
            // The caller died before it could be asked where to.
            Err(error) if error.raw_os_error() == Some(libc::ESRCH) => continue,
            Err(_) => vec![Address::Other("an address that could not be read".into())],
        };
        let cwd = PathBuf::from(format!("/proc/{}/cwd", call.pid));
        let mut errno = 0;
        for ruling in addresses.into_iter().map(|address| judge.rule(address, &cwd)) {
            let (destination, allowed) = match ruling {
                Ruling::Proceed => continue,
                Ruling::Decline(code) => {
                    errno = code;
                    continue;
                }
                Ruling::Allow(destination) => (destination, true),
                Ruling::Refuse(destination) => (destination, false),
            };
            if !allowed {
                errno = libc::EACCES;
            }
            // Recorded before the caller wakes, so it cannot exit ahead of its record.
            if reported.len() >= MAX_REMEMBERED || reported.insert((name, destination.clone())) {
                Event::Connection { call: name, destination: &destination, allowed }.send(events);
            }
        }
        let flags = if errno == 0 { libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32 } else { 0 };
        let answer = libc::seccomp_notif_resp { id: call.id, val: 0, error: -errno, flags };
        // SAFETY: the kernel only reads `answer`. It fails only if the caller has gone.
        unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const answer) };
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
        _ if is_unix_socket(pid, arguments[0] as i32) => ("listen", Ok(vec![])),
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

fn is_unix_socket(pid: u32, descriptor: i32) -> bool {
    let Ok(path) = CString::new(format!("/proc/{pid}/fd/{descriptor}")) else { return false };
    let mut protocol = [0u8; 32];
    // SAFETY: both names end in NUL, and the buffer is as long as stated.
    unsafe {
        libc::getxattr(path.as_ptr(), c"system.sockprotoname".as_ptr(), protocol.as_mut_ptr().cast(), 32)
    };
    protocol.starts_with(b"UNIX")
}
