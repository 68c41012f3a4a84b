//! The Landlock layer: an allow-list of files, TCP ports and processes to signal.

use landlock::{
    ABI, Access, AccessFs, AccessNet, NetPort, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    RulesetError, Scope, path_beneath_rules,
};

use crate::name_service::DNS_PORT;
use crate::plan::Plan;

/// The newest interface that these rules were written for. An older kernel enforces the part it knows.
const WRITTEN_FOR: ABI = ABI::V6;

/// The version of the kernel's Landlock interface.
pub fn abi() -> std::io::Result<i64> {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag the call reads no memory and only returns a number.
    match unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_VERSION) } {
        ..0 => Err(std::io::Error::last_os_error()),
        version => Ok(version),
    }
}

pub fn ruleset(plan: &Plan) -> Result<RulesetCreated, RulesetError> {
    // seccomp judges each connection first. The port list holds even if an address is swapped afterwards.
    let lookups = (!plan.connect.is_empty()).then_some(DNS_PORT);
    let ports = plan.connect.iter().map(|(_, port)| *port).chain(lookups);
    Ruleset::default()
        .handle_access(AccessFs::from_all(WRITTEN_FOR))?
        .handle_access(AccessNet::ConnectTcp)?
        .scope(Scope::from_all(WRITTEN_FOR))?
        .create()?
        .add_rules(path_beneath_rules(&plan.read, AccessFs::from_read(WRITTEN_FOR)))?
        .add_rules(path_beneath_rules(&plan.list, AccessFs::ReadDir))?
        .add_rules(path_beneath_rules(&plan.write, AccessFs::from_all(WRITTEN_FOR)))?
        .add_rules(ports.map(|port| Ok::<_, RulesetError>(NetPort::new(port, AccessNet::ConnectTcp))))
}
