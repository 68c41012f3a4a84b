//! Leaves no process behind. The warden is a subreaper, so every orphan becomes its child.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use crate::processes;

/// Waits for the program, reaping orphans meanwhile. Returns its exit status, or minus its signal.
pub fn wait_for(program: libc::pid_t) -> i32 {
    loop {
        let mut raw = 0;
        // SAFETY: `raw` is a live integer.
        let ended = unsafe { libc::waitpid(-1, &mut raw, 0) };
        if ended == program {
            let status = ExitStatus::from_raw(raw);
            return status.code().unwrap_or_else(|| -status.signal().unwrap_or(libc::SIGKILL));
        }
        if ended < 0 && io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
            return -libc::SIGKILL;
        }
    }
}

/// Kills a process and its group.
pub fn kill(pid: libc::pid_t) {
    // SAFETY: plain numbers.
    unsafe {
        libc::killpg(pid, libc::SIGKILL);
        libc::kill(pid, libc::SIGKILL);
    }
}

/// Kills children until there are none: each one's own children take its place.
pub fn kill_all() {
    loop {
        // SAFETY: a null status is allowed.
        match unsafe { libc::waitpid(-1, std::ptr::null_mut(), libc::WNOHANG) } {
            ..0 => return,
            0 => {
                children().for_each(kill);
                std::thread::sleep(Duration::from_millis(1));
            }
            _ => {}
        }
    }
}

fn children() -> impl Iterator<Item = libc::pid_t> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(|pid| processes::parent(*pid).is_some_and(processes::is_warden))
}
