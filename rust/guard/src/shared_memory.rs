//! Gives the program a `/dev/shm` of its own. Semaphores need one, and the machine's would let one run
//! leave things for another.

use std::path::Path;
use std::{fs, io, ptr};

use crate::plan::Plan;

const FOLDER: &str = "/dev/shm";

/// Whether the program is kept from writing to the machine's folder. The caller must have no other thread.
pub fn make_private(plan: &Plan) -> bool {
    let folder = Path::new(FOLDER);
    if !plan.write.iter().any(|path| path == folder) {
        return true;
    }
    // A new file system there would cover something that the program was granted.
    if plan
        .read
        .iter()
        .chain(plan.write.iter().filter(|path| *path != folder))
        .any(|path| path.starts_with(folder))
    {
        return false;
    }
    // SAFETY: these calls take and return plain numbers.
    let (user, group) = unsafe { (libc::geteuid(), libc::getegid()) };
    if user == 0 {
        // In a user namespace, root could no longer open other users' files.
        return unshare(libc::CLONE_NEWNS).and_then(|()| mount()).is_ok();
    }
    let as_user = || {
        unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNS)?;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
        mount()
    };
    // Some systems let a process into a user namespace and allow it nothing there, and there is no way back.
    works_in_a_child(as_user) && as_user().is_ok()
}

fn works_in_a_child(steps: impl Fn() -> io::Result<()>) -> bool {
    let mut status = -1;
    // SAFETY: this process has one thread, so its copy may do anything before it exits.
    unsafe {
        match libc::fork() {
            0 => libc::_exit(steps().is_err().into()),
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
