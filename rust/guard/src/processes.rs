//! Keeps a program from changing the limits and the scheduling of processes that are not its own.
//!
//! The kernel asks only that both have the same user. The runner has, and so has the next pass's process, in whose
//! limits one pass could leave a note.

use std::fs;

/// The calls that name a process in their first argument, where 0 is the caller.
pub const BY_PROCESS: [i64; 5] = [
    libc::SYS_prlimit64,
    libc::SYS_sched_setaffinity,
    libc::SYS_sched_setattr,
    libc::SYS_sched_setparam,
    libc::SYS_sched_setscheduler,
];
/// The calls that take a kind of target and then its number, each with its kind for "all of a user's processes".
pub const BY_KIND: [(i64, i32); 2] = [(libc::SYS_setpriority, 2), (libc::SYS_ioprio_set, 3)];
const MAX_GENERATIONS: usize = 4096;

/// Whether the call may go on, or else its errno. None if it is not one of these calls.
pub fn rule(call: &libc::seccomp_notif) -> Option<Result<(), i32>> {
    let number = i64::from(call.data.nr);
    let [first, second, ..] = call.data.args.map(|argument| argument as i32);
    let target = match BY_KIND.iter().find(|(known, _)| *known == number) {
        Some((_, whole_user)) if first == *whole_user => return Some(Err(libc::EPERM)),
        // A group has the number of the process that made it.
        Some(_) => second,
        None if BY_PROCESS.contains(&number) => first,
        None => return None,
    };
    Some(if target == 0 || sees_only_its_own(call.pid) { Ok(()) } else { check_is_ours(target) })
}

/// In a PID namespace that the program made, numbers differ from ours, and none stands for a process outside.
fn sees_only_its_own(caller: u32) -> bool {
    let namespaces = (fs::read_link(format!("/proc/{caller}/ns/pid")), fs::read_link("/proc/self/ns/pid"));
    matches!(namespaces, (Ok(theirs), Ok(ours)) if theirs != ours)
}

/// The warden adopts orphans, so all the program's processes descend from it.
fn check_is_ours(target: libc::pid_t) -> Result<(), i32> {
    let first = parent(target).ok_or(libc::ESRCH)?;
    let mut ancestors = std::iter::successors(Some(first), |pid| parent(*pid)).take(MAX_GENERATIONS);
    if ancestors.any(is_warden) { Ok(()) } else { Err(libc::EPERM) }
}

pub fn is_warden(pid: libc::pid_t) -> bool {
    pid as u32 == std::process::id()
}

/// The parent of a process, or of a thread's process.
pub fn parent(pid: libc::pid_t) -> Option<libc::pid_t> {
    // The process's name, in brackets, may hold anything. Its state and parent follow it.
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let after_name = stat.rsplit(|byte| *byte == b')').next()?;
    str::from_utf8(after_name).ok()?.split(' ').nth(2)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_call_may_aim_at_all_of_a_users_processes() {
        for (number, kind, expected) in [
            (libc::SYS_setpriority, 1, Ok(())),
            (libc::SYS_setpriority, 2, Err(libc::EPERM)),
            // The kernel reads only the low half.
            (libc::SYS_setpriority, 1 << 32 | 2, Err(libc::EPERM)),
            (libc::SYS_ioprio_set, 2, Ok(())),
            (libc::SYS_ioprio_set, 3, Err(libc::EPERM)),
        ] {
            // SAFETY: the struct is plain numbers.
            let mut call: libc::seccomp_notif = unsafe { std::mem::zeroed() };
            (call.data.nr, call.data.args[0]) = (number as i32, kind);
            assert_eq!(rule(&call), Some(expected));
        }
    }
}
