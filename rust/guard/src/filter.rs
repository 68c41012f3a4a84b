//! The seccomp filters: one hands network calls to the warden, one refuses the ways around it.

use std::collections::BTreeMap;
use std::error::Error;
use std::io;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};

use seccompiler::SeccompCmpArgLen::{Dword, Qword};
use seccompiler::SeccompCmpOp::{Eq, Ne};
use seccompiler::{BpfProgram, SeccompAction, SeccompCondition, SeccompFilter, SeccompRule};

type Rules = BTreeMap<i64, Vec<SeccompRule>>;
type Outcome<T> = Result<T, Box<dyn Error>>;

/// The x32 forms of connect, sendto, listen, sendmsg, sendmmsg and io_uring_setup pass the x86-64 check.
const X32_CALLS: [i64; 6] = [42, 44, 50, 518, 538, 425];
const X32_BIT: i64 = 0x4000_0000;
const RETURN: u16 = (libc::BPF_RET | libc::BPF_K) as u16;

/// Filters the calling thread and all that it starts. Returns the descriptor on which calls arrive.
pub fn install() -> Outcome<OwnedFd> {
    // SCTP can connect through setsockopt, and io_uring makes its calls out of a filter's sight.
    let sctp = SeccompRule::new(vec![SeccompCondition::new(2, Dword, Eq, libc::IPPROTO_SCTP as u64)?])?;
    let mut refused = Rules::from([(libc::SYS_io_uring_setup, vec![]), (libc::SYS_socket, vec![sctp])]);
    if cfg!(target_arch = "x86_64") {
        refused.extend(X32_CALLS.map(|call| (X32_BIT | call, vec![])));
    }
    load(&compile(refused, SeccompAction::Errno(libc::ENOSYS as u32))?, 0)?;

    // A sendto with no address writes to a socket that is connected already.
    let addressed = SeccompRule::new(vec![SeccompCondition::new(4, Qword, Ne, 0)?])?;
    let mut watched = Rules::from([(libc::SYS_sendto, vec![addressed])]);
    let always = [libc::SYS_connect, libc::SYS_sendmsg, libc::SYS_sendmmsg, libc::SYS_listen];
    watched.extend(always.map(|call| (call, vec![])));
    // seccompiler has no action for user notification, so another one holds its place.
    let mut program = compile(watched, SeccompAction::Trace(0))?;
    for step in program.iter_mut().filter(|step| step.code == RETURN && step.k == libc::SECCOMP_RET_TRACE) {
        step.k = libc::SECCOMP_RET_USER_NOTIF;
    }
    let listener = load(&program, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER)?;
    // SAFETY: with that flag the call returns a new descriptor, which nothing else owns.
    Ok(unsafe { OwnedFd::from_raw_fd(listener) })
}

fn compile(rules: Rules, action: SeccompAction) -> Outcome<BpfProgram> {
    Ok(SeccompFilter::new(rules, SeccompAction::Allow, action, std::env::consts::ARCH.try_into()?)?
        .try_into()?)
}

fn load(program: &BpfProgram, flags: libc::c_ulong) -> io::Result<RawFd> {
    let program = libc::sock_fprog { len: program.len() as u16, filter: program.as_ptr().cast_mut().cast() };
    // Older kernels slow every filtered process with a speculation fence unless told not to.
    let flags = flags | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: `program` points at live instructions in the kernel's layout, which the kernel copies.
    match unsafe {
        libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program)
    } {
        ..0 => Err(io::Error::last_os_error()),
        result => Ok(result as RawFd),
    }
}
