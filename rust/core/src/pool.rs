//! The worker threads, one set for each process.

use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use rayon::{ThreadPool, ThreadPoolBuilder};

struct Workers {
    process: u32,
    pool: ThreadPool,
}

// Not a lock: one held by another thread during a fork would stay held in the child for ever.
static WORKERS: AtomicPtr<Workers> = AtomicPtr::new(ptr::null_mut());

/// Runs `work` so that its parallel iterators use this process's threads.
///
/// A forked child inherits rayon's global pool without its threads, and would wait on them for ever.
pub(crate) fn install<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let process = std::process::id();
    // SAFETY: the pointer is null or comes from `Box::leak` below, and is never freed.
    let current = unsafe { WORKERS.load(Ordering::Acquire).as_ref() };
    if let Some(workers) = current.filter(|workers| workers.process == process) {
        return workers.pool.install(work);
    }
    let Ok(pool) = ThreadPoolBuilder::new().build() else {
        // No thread can be started, so rayon's own fallback decides.
        return work();
    };
    // The parent's pool is leaked, since dropping it would signal threads that are not here.
    let workers: &Workers = Box::leak(Box::new(Workers { process, pool }));
    WORKERS.store(ptr::from_ref(workers).cast_mut(), Ordering::Release);
    workers.pool.install(work)
}
