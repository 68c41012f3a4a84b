//! Starts the program inside the layers, and stays until it and all that it started have gone.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::{Arc, mpsc};
use std::thread;

use landlock::RulesetCreated;

use crate::decoy::Decoys;
use crate::judge::Judge;
use crate::name_service::NameService;
use crate::notify::Server;
use crate::plan::{Event, Plan};
use crate::{files, filter, namespaces, reaper};

/// Takes the calling process over for good: it must exit once this returns.
pub fn run(plan_json: &[u8], argv: &[OsString]) -> io::Result<()> {
    let plan: Plan = serde_json::from_slice(plan_json)?;
    let (events, mut lifeline) = (Arc::new(private(plan.events)), private(plan.lifeline));
    let namespaces::Private { shm: private_shm, ipc: private_ipc } = namespaces::enter(&plan);
    // SAFETY: plain numbers. Not being dumpable keeps the program out of the warden's memory and pipes.
    unsafe {
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
        libc::prctl(libc::PR_SET_DUMPABLE, 0, 0, 0, 0);
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    }
    let abi = files::abi();
    let ruleset = match &abi {
        Ok(_) => files::ruleset(&plan).map_err(|error| error.to_string()),
        Err(error) => Err(error.to_string()),
    };
    let landlock = ruleset.as_ref().err().cloned();

    // A filter passes to new threads, so the judge's thread, which may look names up, starts first.
    let (hand_over, listener) = mpsc::channel();
    let judge = Judge::new(plan.scratch, plan.connect, NameService::of_this_system());
    let decoys = Arc::new(Decoys::default());
    thread::spawn({
        let (decoys, events) = (Arc::clone(&decoys), Arc::clone(&events));
        move || listener.recv().map(|listener| Server::new(listener, judge, &decoys, &events).serve())
    });
    let seccomp =
        filter::install().map(|listener| hand_over.send(listener)).err().map(|error| error.to_string());

    let pid = match start(argv, ruleset.ok()) {
        Ok(pid) => pid,
        Err(error) => {
            Event::NotStarted { cause: error.to_string() }.send(&events);
            return Ok(());
        }
    };
    let landlock_abi = abi.unwrap_or(0);
    Event::Started { pid, seccomp, landlock, landlock_abi, private_shm, private_ipc }.send(&events);
    // The runner sees the end of the program's output only once no copy of its pipes is open here.
    let null = File::open("/dev/null")?;
    for descriptor in plan.handed_over {
        // SAFETY: nothing in this process uses these descriptors again.
        unsafe { libc::dup2(null.as_raw_fd(), descriptor) };
    }
    // A path through /proc/self/cwd must not look to the judge as if it were in scratch.
    std::env::set_current_dir("/")?;

    let program = pid as libc::pid_t;
    thread::spawn(move || {
        let _ = lifeline.read_to_end(&mut Vec::new());
        reaper::kill(program);
    });
    let status = reaper::wait_for(program);
    reaper::kill_all();
    for destination in decoys.sent_to() {
        Event::Connection { call: "send", destination: &destination.to_string(), allowed: false }
            .send(&events);
    }
    Event::Ended { status }.send(&events);
    Ok(())
}

/// Owns a descriptor that the runner passed in, and keeps it from the program.
fn private(descriptor: RawFd) -> File {
    // SAFETY: the runner opened it for the warden alone.
    unsafe {
        libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
        File::from_raw_fd(descriptor)
    }
}

fn start(argv: &[OsString], mut ruleset: Option<RulesetCreated>) -> io::Result<u32> {
    let (program, arguments) = argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let mut command = Command::new(program);
    command.args(arguments).process_group(0);
    let confine = move || {
        // SAFETY: plain numbers.
        unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL, 0, 0, 0) };
        drop_capabilities();
        match ruleset.take().map(RulesetCreated::restrict_self) {
            Some(Err(_)) => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    };
    // SAFETY: `confine` makes system calls only, and takes no lock that another thread could hold.
    Ok(unsafe { command.pre_exec(confine) }.spawn()?.id())
}

/// Root keeps only its right to open other users' files, which Landlock still limits.
fn drop_capabilities() {
    const VERSION_3: u32 = 0x2008_0522;
    const DAC_OVERRIDE: u32 = 1 << 1;
    let mut header = [VERSION_3, 0];
    // The effective, permitted and inheritable sets: their low halves, then their high ones.
    let mut sets = [0u32; 6];
    // SAFETY: both arrays have the layout and size that version 3 of these calls states.
    unsafe {
        libc::syscall(libc::SYS_capget, header.as_mut_ptr(), sets.as_mut_ptr());
        let kept = [sets[0] & DAC_OVERRIDE, sets[1] & DAC_OVERRIDE, 0, 0, 0, 0];
        libc::syscall(libc::SYS_capset, header.as_mut_ptr(), kept.as_ptr());
    }
}
