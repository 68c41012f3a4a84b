//! Reads a `sockaddr` as the kernel would.

use std::ffi::OsStr;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

#[derive(Debug, PartialEq)]
pub enum Address {
    /// Nowhere outside the process: a disconnect, or a question to the kernel.
    Local,
    Internet(SocketAddr),
    UnixPath(PathBuf),
    Other(String),
}

impl Address {
    pub fn parse(bytes: &[u8], connecting: bool) -> Self {
        let Some((family, rest)) = bytes.split_first_chunk() else {
            return Self::Other("a malformed address".into());
        };
        let internet = |ip: Option<IpAddr>| match (ip, rest.first_chunk()) {
            (Some(ip), Some(port)) => {
                Self::Internet(SocketAddr::new(ip.to_canonical(), u16::from_be_bytes(*port)))
            }
            _ => Self::Other("a malformed address".into()),
        };
        match i32::from(u16::from_ne_bytes(*family)) {
            libc::AF_NETLINK => Self::Local,
            libc::AF_UNSPEC if connecting => Self::Local,
            // UDP sends to an address of no family as if it were IPv4.
            libc::AF_INET | libc::AF_UNSPEC => internet(octets::<4>(rest, 2).map(IpAddr::from)),
            libc::AF_INET6 => internet(octets::<16>(rest, 6).map(IpAddr::from)),
            libc::AF_UNIX => match rest.split(|byte| *byte == 0).next() {
                Some(path) if !path.is_empty() => Self::UnixPath(OsStr::from_bytes(path).into()),
                _ => Self::Other(format!("unix:@{}", String::from_utf8_lossy(rest).trim_matches('\0'))),
            },
            family => Self::Other(format!("an address of family {family}")),
        }
    }
}

fn octets<const N: usize>(bytes: &[u8], offset: usize) -> Option<[u8; N]> {
    bytes.get(offset..)?.first_chunk().copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_read_as_the_kernel_reads_them() {
        let v4: &[u8] = &[0x1f, 0x90, 127, 0, 0, 1];
        let mapped: &[u8] = &[0x1f, 0x90, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 127, 0, 0, 1];
        let loopback = || Address::Internet(SocketAddr::from(([127, 0, 0, 1], 8080)));
        for (family, rest, connecting, expected) in [
            (libc::AF_INET, v4, true, loopback()),
            (libc::AF_INET6, mapped, true, loopback()),
            (libc::AF_UNSPEC, v4, false, loopback()),
            (libc::AF_UNSPEC, v4, true, Address::Local),
            (libc::AF_INET, &v4[..5], true, Address::Other("a malformed address".into())),
            (libc::AF_UNIX, b"a/b\0junk", true, Address::UnixPath("a/b".into())),
            (libc::AF_UNIX, b"\0name", true, Address::Other("unix:@name".into())),
            (libc::AF_VSOCK, v4, true, Address::Other("an address of family 40".into())),
        ] {
            let bytes = [&(family as u16).to_ne_bytes(), rest].concat();
            assert_eq!(Address::parse(&bytes, connecting), expected);
        }
    }
}
