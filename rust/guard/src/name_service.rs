//! Where this system's C library sends its questions about users and hosts.

use std::fs;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::{Component, Path};

pub const DNS_PORT: u16 = 53;
pub const LOOPBACK: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

/// The C library asks these about users and groups, and carries on without them.
const USER_SERVICES: [&str; 5] =
    ["/run/nscd", "/run/systemd/userdb", "/var/lib/sss/pipes", "/run/nslcd", "/run/samba/winbindd"];
const SYSTEM_BUS: &str = "/run/dbus/system_bus_socket";
/// The start of a module's name in the `hosts` line of nsswitch.conf, and a socket that the module asks.
const HOST_SERVICES: [(&str, &str); 4] = [
    ("resolve", "/run/systemd/resolve/io.systemd.Resolve"),
    // Older versions of it use the bus.
    ("resolve", SYSTEM_BUS),
    ("mymachines", SYSTEM_BUS),
    ("mdns", "/run/avahi-daemon/socket"),
];

pub struct NameService {
    pub servers: Vec<SocketAddr>,
    host_services: Vec<&'static str>,
}

impl NameService {
    pub fn of_this_system() -> Self {
        let switch = fs::read("/etc/nsswitch.conf").or_else(|_| fs::read("/usr/etc/nsswitch.conf"));
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        let [resolver, switch] =
            [fs::read("/etc/resolv.conf"), switch].map(|read| read.map(text).unwrap_or_default());
        Self::parse(&resolver, &switch)
    }

    /// Reads the texts of resolv.conf and nsswitch.conf.
    pub fn parse(resolver: &str, switch: &str) -> Self {
        // A link-local server's interface follows a percent sign.
        let listed = settings(resolver, "nameserver")
            .filter_map(|value| value.split([' ', '\t', ';', '%']).next()?.parse::<IpAddr>().ok());
        let mut servers: Vec<_> = listed.map(|ip| ip.to_canonical()).collect();
        if servers.is_empty() {
            servers = LOOPBACK.into();
        }
        let modules: Vec<_> =
            settings(switch, "hosts").flat_map(|line| line.split([' ', '\t', ':'])).collect();
        let in_use =
            HOST_SERVICES.iter().filter(|(name, _)| modules.iter().any(|module| module.starts_with(name)));
        Self {
            servers: servers.into_iter().map(|ip| SocketAddr::new(ip, DNS_PORT)).collect(),
            host_services: in_use.map(|(_, socket)| *socket).collect(),
        }
    }

    /// Whether a lookup of a host may try this socket, before it goes on to /etc/hosts or to DNS.
    pub fn asks_about_hosts(&self, socket: &Path) -> bool {
        is_among(socket, &self.host_services)
    }
}

/// Whether a lookup of a user or a group may try this socket.
pub fn asks_about_users(socket: &Path) -> bool {
    is_among(socket, &USER_SERVICES)
}

fn is_among(socket: &Path, services: &[&str]) -> bool {
    let socket = socket.strip_prefix("/var/run").map_or(socket.into(), |rest| Path::new("/run").join(rest));
    socket.components().all(|part| part != Component::ParentDir)
        && services.iter().any(|service| socket.starts_with(service))
}

/// The rest of each line that starts with `name`, without its comment.
fn settings<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| Some(line.split('#').next()?.trim().strip_prefix(name)?.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn name_servers_are_those_that_a_resolver_would_ask() {
        for (resolver, expected) in [
            ("nameserver 192.0.2.1\n# nameserver 192.0.2.2\nsearch a", vec!["192.0.2.1:53"]),
            ("nameserver\t192.0.2.1 # ours\nnameserver 192.0.2.2;", vec!["192.0.2.1:53", "192.0.2.2:53"]),
            ("nameserver fe80::1%eth0", vec!["[fe80::1]:53"]),
            ("nameserver ::ffff:192.0.2.1", vec!["192.0.2.1:53"]),
            ("", vec!["127.0.0.1:53", "[::1]:53"]),
        ] {
            let servers = NameService::parse(resolver, "").servers;
            assert_eq!(servers.iter().map(ToString::to_string).collect::<Vec<_>>(), expected);
        }
    }
}
