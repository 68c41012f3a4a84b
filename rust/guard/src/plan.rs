//! What the runner tells the warden, and what the warden tells it back.

use std::fs::File;
use std::io::Write;
use std::os::fd::RawFd;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
pub struct Plan {
    /// Trees that may be read and executed.
    pub read: Vec<PathBuf>,
    /// Folders whose entries may be listed, and no more.
    pub list: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    /// Unix sockets below this folder are the program's own.
    pub scratch: PathBuf,
    pub connect: Vec<(String, u16)>,
    /// The pipe for events.
    pub events: RawFd,
    /// A pipe that closes when the runner is done, or dead.
    pub lifeline: RawFd,
    /// Descriptors that belong to the program. The warden closes its copies.
    pub handed_over: Vec<RawFd>,
}

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event<'a> {
    /// `seccomp` and `landlock` say why that layer is missing, if it is.
    Started {
        pid: u32,
        seccomp: Option<String>,
        landlock: Option<String>,
        landlock_abi: i64,
        private_shm: bool,
        private_ipc: bool,
    },
    NotStarted {
        cause: String,
    },
    Connection {
        call: &'a str,
        destination: &'a str,
        allowed: bool,
    },
    /// An exit status, or minus the number of the signal that killed the program.
    Ended {
        status: i32,
    },
}

impl Event<'_> {
    pub fn send(&self, mut pipe: &File) {
        // One write, so that lines from two threads never mix. If the runner has gone, nobody needs it.
        if let Ok(line) = serde_json::to_string(self) {
            let _ = pipe.write_all(format!("{line}\n").as_bytes());
        }
    }
}
