//! The worker threads, one set for each process.

use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use rayon::{Scope, ThreadPool, ThreadPoolBuilder};

struct Workers {
    process: u32,
    pool: ThreadPool,
}

// Not a lock: one held by another thread during a fork would stay held in the child for ever.
static WORKERS: AtomicPtr<Workers> = AtomicPtr::new(ptr::null_mut());

/// Runs `work` so that its parallel iterators use this process's threads.
pub(crate) fn install<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    match current() {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

/// Runs `work` on this thread, and what it spawns on the others.
pub(crate) fn beside<'scope, T>(work: impl FnOnce(&Scope<'scope>) -> T) -> T {
    match current() {
        Some(pool) => pool.in_place_scope(work),
        None => rayon::in_place_scope(work),
    }
}

/// `None` if no thread can be started, which leaves it to rayon's own fallback.
///
/// A forked child inherits rayon's global pool without its threads, and would wait on them for ever.
fn current() -> Option<&'static ThreadPool> {
    let process = std::process::id();
    // SAFETY: the pointer is null or comes from `Box::leak` below, and is never freed.
    let current = unsafe { WORKERS.load(Ordering::Acquire).as_ref() };
    if let Some(workers) = current.filter(|workers| workers.process == process) {
        return Some(&workers.pool);
    }
    let pool = ThreadPoolBuilder::new().build().ok()?;
    // The parent's pool is leaked, since dropping it would signal threads that are not here.
    let workers: &Workers = Box::leak(Box::new(Workers { process, pool }));
    WORKERS.store(ptr::from_ref(workers).cast_mut(), Ordering::Release);
    Some(&workers.pool)
}
