//! Tells a resolver's probe from a real attempt to send datagrams.
//!
//! To sort a name's addresses, a resolver connects a UDP socket to each, asks for its own end's address, and
//! closes it. A real attempt starts with the same call. So the program's socket is swapped for one that leads
//! to the warden: a probe gets its answer, and whatever is sent arrives here.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::{Mutex, PoisonError};

/// A loopback socket in the place of each destination that was probed.
#[derive(Default)]
pub struct Decoys(Mutex<HashMap<SocketAddr, UdpSocket>>);

impl Decoys {
    /// A new socket that is connected to the decoy of `destination`. An IPv6 socket can reach either family.
    pub fn socket_for(&self, destination: SocketAddr, ipv6_socket: bool) -> io::Result<UdpSocket> {
        let loopback: IpAddr =
            if destination.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() };
        let port = match self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(destination) {
            Entry::Occupied(decoy) => decoy.get().local_addr()?.port(),
            Entry::Vacant(place) => place.insert(open(loopback)?).local_addr()?.port(),
        };
        let (own, decoy): (IpAddr, IpAddr) = match loopback {
            IpAddr::V4(ip) if ipv6_socket => (Ipv6Addr::UNSPECIFIED.into(), ip.to_ipv6_mapped().into()),
            IpAddr::V6(_) if !ipv6_socket => return Err(io::ErrorKind::InvalidInput.into()),
            ip => (ip, ip),
        };
        let socket = open(own)?;
        socket.connect((decoy, port))?;
        Ok(socket)
    }

    /// The destinations that something was sent to.
    pub fn sent_to(&self) -> Vec<SocketAddr> {
        let decoys = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let reached = decoys.iter().filter(|(_, decoy)| decoy.peek_from(&mut [0]).is_ok());
        let mut destinations: Vec<_> = reached.map(|(destination, _)| *destination).collect();
        destinations.sort();
        destinations
    }
}

/// No answer ever comes, so neither end may wait for one.
fn open(ip: IpAddr) -> io::Result<UdpSocket> {
    let socket = UdpSocket::bind((ip, 0))?;
    socket.set_nonblocking(true)?;
    Ok(socket)
}
