//! Decides what becomes of a call to one address.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};

use crate::address::Address;

/// The C library asks these about users and groups, and carries on without them.
const NAME_CACHES: [&str; 4] = ["/var/run/nscd", "/run/nscd", "/run/systemd/userdb", "/var/lib/sss/pipes"];

#[derive(Debug, PartialEq)]
pub enum Ruling {
    Proceed,
    /// Fails with this errno, and is no finding.
    Decline(i32),
    Allow(String),
    Refuse(String),
}

pub struct Judge {
    scratch: PathBuf,
    allowed: Vec<(String, u16)>,
    /// What the allowed names have stood for so far.
    known: Vec<SocketAddr>,
}

impl Judge {
    pub fn new(scratch: PathBuf, allowed: Vec<(String, u16)>) -> Self {
        let needs_lookups =
            allowed.iter().any(|(host, _)| host != "localhost" && host.parse::<IpAddr>().is_err());
        let known = if needs_lookups { name_servers() } else { Vec::new() };
        Self { scratch, allowed, known }
    }

    /// `cwd` is the caller's working folder.
    pub fn rule(&mut self, address: Address, cwd: &Path) -> Ruling {
        match address {
            Address::Local => Ruling::Proceed,
            Address::Internet(to) if self.allows(to, |known| *known == to) => Ruling::Allow(to.to_string()),
            // getaddrinfo sorts its answers by connecting a datagram socket to each, and sends nothing.
            Address::Internet(to) if to.port() == 0 && self.allows(to, |known| known.ip() == to.ip()) => {
                Ruling::Decline(libc::ENETUNREACH)
            }
            Address::Internet(to) => Ruling::Refuse(to.to_string()),
            Address::UnixPath(path) if NAME_CACHES.iter().any(|cache| path.starts_with(cache)) => {
                Ruling::Decline(libc::ENOENT)
            }
            Address::UnixPath(path) => self.rule_on_path(&path, cwd),
            Address::Other(destination) => Ruling::Refuse(destination),
        }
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

    fn allows(&mut self, to: SocketAddr, fits: impl Fn(&SocketAddr) -> bool) -> bool {
        // A name may stand for other addresses each time, so a miss looks it up again.
        if !self.known.iter().any(&fits) {
            let asked = self.allowed.iter().filter(|(_, port)| to.port() == 0 || *port == to.port());
            for found in
                asked.filter_map(|(host, port)| (host.as_str(), *port).to_socket_addrs().ok()).flatten()
            {
                if !self.known.contains(&found) {
                    self.known.push(found);
                }
            }
        }
        self.known.iter().any(&fits)
    }
}

fn name_servers() -> Vec<SocketAddr> {
    let settings = std::fs::read_to_string("/etc/resolv.conf").unwrap_or_default();
    let servers = settings.lines().filter_map(|line| line.strip_prefix("nameserver")?.trim().parse().ok());
    servers.map(|ip| SocketAddr::new(ip, 53)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_allowed_host_and_port_pass() {
        let mut judge = Judge::new("/nowhere".into(), vec![("127.0.0.1".into(), 8080)]);
        for (to, expected) in [
            ("127.0.0.1:8080", Ruling::Allow("127.0.0.1:8080".into())),
            ("127.0.0.1:8081", Ruling::Refuse("127.0.0.1:8081".into())),
            ("127.0.0.2:8080", Ruling::Refuse("127.0.0.2:8080".into())),
            ("127.0.0.1:0", Ruling::Decline(libc::ENETUNREACH)),
            ("127.0.0.2:0", Ruling::Refuse("127.0.0.2:0".into())),
        ] {
            assert_eq!(judge.rule(Address::Internet(to.parse().unwrap()), Path::new("/")), expected);
        }
    }
}
