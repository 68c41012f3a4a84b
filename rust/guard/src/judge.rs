//! Decides what becomes of a call to one address.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};

use crate::address::Address;
use crate::name_service::{self, LOOPBACK, NameService};

/// The ports at which resolvers probe a name's addresses: glibc, older Go, newer Go, and musl.
const PROBED_PORTS: [u16; 4] = [0, 9, 53, 65535];

#[derive(Debug, PartialEq)]
pub enum Ruling {
    Proceed,
    /// Fails with this errno, and is no finding.
    Decline(i32),
    /// May be a resolver's probe. It gets a decoy, and is a finding only if something is sent.
    Divert(SocketAddr),
    Allow(String),
    Refuse(String),
}

pub struct Judge {
    scratch: PathBuf,
    allowed: Vec<(String, u16)>,
    /// What the allowed names have stood for so far.
    known: Vec<SocketAddr>,
    names: NameService,
}

impl Judge {
    pub fn new(scratch: PathBuf, allowed: Vec<(String, u16)>, names: NameService) -> Self {
        let needs_dns = allowed.iter().any(|(host, _)| host != "localhost" && is_name(host));
        let mut known = if needs_dns { names.servers.clone() } else { Vec::new() };
        // Some resolvers, such as curl's, give both for this name whatever /etc/hosts says.
        for (_, port) in allowed.iter().filter(|(host, _)| host == "localhost") {
            known.extend(LOOPBACK.map(|ip| SocketAddr::new(ip, *port)));
        }
        Self { scratch, allowed, known, names }
    }

    /// `cwd` is the caller's working folder. `connects_udp` says that the call itself sends nothing.
    pub fn rule(&mut self, address: Address, cwd: &Path, connects_udp: bool) -> Ruling {
        match address {
            Address::Local => Ruling::Proceed,
            Address::Internet(to) if self.allows(to.ip(), Some(to.port())) => Ruling::Allow(to.to_string()),
            Address::Internet(to)
                if connects_udp && PROBED_PORTS.contains(&to.port()) && self.allows(to.ip(), None) =>
            {
                Ruling::Divert(to)
            }
            Address::Internet(to) => Ruling::Refuse(to.to_string()),
            // The lookup goes on to the files and to DNS, where it is judged like any other.
            Address::UnixPath(path) if self.is_part_of_a_lookup(&path) => Ruling::Decline(libc::ENOENT),
            Address::UnixPath(path) => self.rule_on_path(&path, cwd),
            Address::Other(destination) => Ruling::Refuse(destination),
        }
    }

    fn is_part_of_a_lookup(&self, socket: &Path) -> bool {
        name_service::asks_about_users(socket)
            || self.names.asks_about_hosts(socket) && self.allowed.iter().any(|(host, _)| is_name(host))
    }

    fn rule_on_path(&self, path: &Path, cwd: &Path) -> Ruling {
        let whole = cwd.join(path);
        // The nearest part that exists, with links followed: a link in scratch may lead out of it.
        match whole.ancestors().find_map(|part| Some((part, part.canonicalize().ok()?))) {
            Some((part, real)) if real.starts_with(&self.scratch) && part == whole => Ruling::Proceed,
            Some((_, real)) if real.starts_with(&self.scratch) => Ruling::Decline(libc::ENOENT),
            _ => Ruling::Refuse(format!("unix:{}", path.display())),
        }
    }

    /// Whether the host is allowed at this port or, given none, at any.
    fn allows(&mut self, ip: IpAddr, port: Option<u16>) -> bool {
        let port_fits = |other: u16| port.is_none_or(|port| port == other);
        let fits = |known: &SocketAddr| known.ip() == ip && port_fits(known.port());
        // A name may stand for other addresses each time, so a miss looks it up again.
        if !self.known.iter().any(fits) {
            let asked = self.allowed.iter().filter(|(_, port)| port_fits(*port));
            for found in
                asked.filter_map(|(host, port)| (host.as_str(), *port).to_socket_addrs().ok()).flatten()
            {
                if !self.known.contains(&found) {
                    self.known.push(found);
                }
            }
        }
        self.known.iter().any(fits)
    }
}

fn is_name(host: &str) -> bool {
    host.parse::<IpAddr>().is_err()
}

#[cfg(test)]
mod tests {
    use super::*;

    const RESOLVED: &str = "/run/systemd/resolve/io.systemd.Resolve";
    const BUS: &str = "/run/dbus/system_bus_socket";

    fn judge(host: &str, switch: &str) -> Judge {
        Judge::new("/nowhere".into(), vec![(host.into(), 8080)], NameService::parse("", switch))
    }

    fn rule(to: &str, connects_udp: bool) -> Ruling {
        judge("127.0.0.1", "").rule(Address::Internet(to.parse().unwrap()), Path::new("/"), connects_udp)
    }

    #[test]
    fn only_the_allowed_host_and_port_pass() {
        for connects_udp in [false, true] {
            assert_eq!(rule("127.0.0.1:8080", connects_udp), Ruling::Allow("127.0.0.1:8080".into()));
            for to in ["127.0.0.1:8081", "127.0.0.2:8080"] {
                assert_eq!(rule(to, connects_udp), Ruling::Refuse(to.into()));
            }
        }
    }

    #[test]
    fn only_a_udp_connect_to_an_allowed_host_may_be_a_probe() {
        for port in [0, 9, 53, 65535] {
            let (allowed, other) = (format!("127.0.0.1:{port}"), format!("127.0.0.2:{port}"));
            assert_eq!(rule(&allowed, true), Ruling::Divert(allowed.parse().unwrap()));
            assert_eq!(rule(&allowed, false), Ruling::Refuse(allowed));
            assert_eq!(rule(&other, true), Ruling::Refuse(other));
        }
    }

    #[test]
    fn localhost_stands_for_both_loopback_addresses() {
        for to in ["127.0.0.1:8080", "[::1]:8080"] {
            let address = Address::Internet(to.parse().unwrap());
            assert_eq!(judge("localhost", "").rule(address, Path::new("/"), false), Ruling::Allow(to.into()));
        }
    }

    #[test]
    fn a_lookup_service_is_no_finding_where_an_allowed_lookup_would_try_it() {
        let resolve = "hosts: files resolve [!UNAVAIL=return] dns";
        for (host, switch, socket, declined) in [
            ("localhost", resolve, RESOLVED, true),
            ("localhost", resolve, BUS, true),
            ("localhost", "hosts:mymachines files", "/var/run/dbus/system_bus_socket", true),
            ("localhost", "hosts:\tfiles mdns4_minimal dns", "/var/run/avahi-daemon/socket", true),
            ("127.0.0.1", "", "/var/run/nscd/socket", true),
            ("127.0.0.1", "", "/var/run/nslcd/socket", true),
            ("127.0.0.1", resolve, RESOLVED, false),
            ("localhost", "hosts: files dns # resolve", RESOLVED, false),
            ("localhost", "passwd: mymachines\nhosts: files dns", BUS, false),
            ("localhost", resolve, "/run/systemd/resolve/io.systemd.Resolve.Monitor", false),
            ("localhost", resolve, "/run/nscd/../other.sock", false),
        ] {
            let expected = if declined {
                Ruling::Decline(libc::ENOENT)
            } else {
                Ruling::Refuse(format!("unix:{socket}"))
            };
            let ruling = judge(host, switch).rule(Address::UnixPath(socket.into()), Path::new("/"), false);
            assert_eq!(ruling, expected, "{host}, {switch}, {socket}");
        }
    }
}
