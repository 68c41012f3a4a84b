//! The seccomp filters: they hand some calls to the warden, and refuse the ways around it and the stores that
//! outlast a pass.

use std::collections::BTreeMap;
use std::error::Error;
use std::io;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};

use seccompiler::SeccompCmpArgLen::{Dword, Qword};
use seccompiler::SeccompCmpOp::{Eq, Ne};
use seccompiler::{BpfProgram, SeccompAction, SeccompCondition, SeccompFilter, SeccompRule};

use crate::processes;

type Rules = BTreeMap<i64, Vec<SeccompRule>>;
type Outcome<T> = Result<T, Box<dyn Error>>;

/// With `setxattrat` and `removexattrat`, which have these numbers on every machine.
const ATTRIBUTE_CALLS: [i64; 8] = [
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    463,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
    466,
];
const KEYRING_CALLS: [i64; 3] = [libc::SYS_add_key, libc::SYS_request_key, libc::SYS_keyctl];
/// x32 calls pass the x86-64 check. They have the usual numbers plus a bit, but for sendmsg and sendmmsg.
const X32_OWN_NUMBERS: [i64; 2] = [518, 538];
const X32_BIT: i64 = 0x4000_0000;
const RETURN: u16 = (libc::BPF_RET | libc::BPF_K) as u16;

/// Filters the calling thread and all that it starts. Returns the descriptor on which calls arrive.
pub fn install() -> Outcome<OwnedFd> {
    // SCTP can connect through setsockopt, and io_uring makes its calls out of a filter's sight.
    let sctp = SeccompRule::new(vec![SeccompCondition::new(2, Dword, Eq, libc::IPPROTO_SCTP as u64)?])?;
    let mut absent = Rules::from([(libc::SYS_socket, vec![sctp])]);
    absent.extend(always(KEYRING_CALLS).chain(always([libc::SYS_io_uring_setup])));
    // Landlock does not cover extended attributes. Programs that copy files expect this error, and carry on.
    let unsupported: Rules = always(ATTRIBUTE_CALLS).collect();
    let watched = watched()?;
    if cfg!(target_arch = "x86_64") {
        let calls = absent.keys().chain(unsupported.keys()).chain(watched.keys()).chain(&X32_OWN_NUMBERS);
        let x32_calls: Vec<_> = calls.map(|call| X32_BIT | call).collect();
        absent.extend(always(x32_calls));
    }
    for (rules, errno) in [(absent, libc::ENOSYS), (unsupported, libc::EOPNOTSUPP)] {
        load(&compile(rules, SeccompAction::Errno(errno as u32))?, 0)?;
    }

    // seccompiler has no action for user notification, so another one holds its place.
    let mut program = compile(watched, SeccompAction::Trace(0))?;
    for step in program.iter_mut().filter(|step| step.code == RETURN && step.k == libc::SECCOMP_RET_TRACE) {
        step.k = libc::SECCOMP_RET_USER_NOTIF;
    }
    let listener = load(&program, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER)?;
    // SAFETY: with that flag the call returns a new descriptor, which nothing else owns.
    Ok(unsafe { OwnedFd::from_raw_fd(listener) })
}

fn watched() -> Outcome<Rules> {
    let given = |argument, width| SeccompCondition::new(argument, width, Ne, 0);
    let mut rules: Rules =
        always([libc::SYS_connect, libc::SYS_sendmsg, libc::SYS_sendmmsg, libc::SYS_listen]).collect();
    // A sendto with no address writes to a socket that is connected already.
    rules.insert(libc::SYS_sendto, vec![SeccompRule::new(vec![given(4, Qword)?])?]);
    rules.extend(always(processes::BY_KIND.map(|(call, _)| call)));
    for call in processes::BY_PROCESS {
        let mut conditions = vec![given(0, Dword)?];
        if call == libc::SYS_prlimit64 {
            // With no new limit, it only reads.
            conditions.push(given(2, Qword)?);
        }
        rules.insert(call, vec![SeccompRule::new(conditions)?]);
    }
    Ok(rules)
}

/// Rules that match these calls whatever their arguments.
fn always(calls: impl IntoIterator<Item = i64>) -> impl Iterator<Item = (i64, Vec<SeccompRule>)> {
    calls.into_iter().map(|call| (call, vec![]))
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
