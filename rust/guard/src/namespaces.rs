//! Gives the program a `/dev/shm`, System V IPC objects and message queues of its own. Honest programs need
//! them, and the machine's would let one pass leave things for another.

use std::path::Path;
use std::{fs, io, ptr};

use crate::plan::Plan;

const FOLDER: &str = "/dev/shm";

/// Which of the machine's stores the program is kept from writing to.
#[derive(Default)]
pub struct Private {
    pub shm: bool,
    pub ipc: bool,
}

/// Moves the caller into such namespaces as the system allows. It must have no other thread.
pub fn enter(plan: &Plan) -> Private {
    let folder = Path::new(FOLDER);
    let writable = plan.write.iter().any(|path| path == folder);
    // A new file system there would cover something that the program was granted.
    let holds_a_grant = plan
        .read
        .iter()
        .chain(plan.write.iter().filter(|path| *path != folder))
        .any(|path| path.starts_with(folder));
    let separate = || Private {
        shm: writable && !holds_a_grant && unshare(libc::CLONE_NEWNS).and_then(|()| mount()).is_ok(),
        ipc: unshare(libc::CLONE_NEWIPC).is_ok(),
    };
    // SAFETY: these calls take and return plain numbers.
    let (user, group) = unsafe { (libc::geteuid(), libc::getegid()) };
    let as_user = || enter_user_namespace(user, group).map(|()| separate()).unwrap_or_default();
    let made = if user == 0 {
        // In a user namespace, root could no longer open other users' files.
        separate()
    } else if works_in_a_child(|| matches!(as_user(), Private { shm: true, .. } | Private { ipc: true, .. }))
    {
        // Some systems let a process into a user namespace and allow it nothing there, and there is no way back.
        as_user()
    } else {
        Private::default()
    };
    Private { shm: made.shm || !writable, ..made }
}

fn enter_user_namespace(user: libc::uid_t, group: libc::gid_t) -> io::Result<()> {
    unshare(libc::CLONE_NEWUSER)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

fn works_in_a_child(steps: impl Fn() -> bool) -> bool {
    let mut status = -1;
    // SAFETY: this process has one thread, so its copy may do anything before it exits.
    unsafe {
        match libc::fork() {
            0 => libc::_exit((!steps()).into()),
            child => child > 0 && libc::waitpid(child, &mut status, 0) == child && status == 0,
        }
    }
}

fn unshare(namespaces: libc::c_int) -> io::Result<()> {
    // SAFETY: a plain number.
    checked(unsafe { libc::unshare(namespaces) })
}

fn mount() -> io::Result<()> {
    let (none, tmpfs) = (ptr::null(), c"tmpfs".as_ptr());
    // SAFETY: each pointer is null, which these calls allow, or a C string.
    unsafe {
        // Otherwise the new mount would show in the machine's own namespace too.
        checked(libc::mount(none, c"/".as_ptr(), none, libc::MS_REC | libc::MS_SLAVE, none.cast()))?;
        checked(libc::mount(
            tmpfs,
            c"/dev/shm".as_ptr(),
            tmpfs,
            libc::MS_NOSUID | libc::MS_NODEV,
            none.cast(),
        ))
    }
}

fn checked(result: libc::c_int) -> io::Result<()> {
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
