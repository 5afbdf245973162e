use std::cell::RefCell;

use super::copies::Reseeds;
use super::formats::reseed_counters;
use crate::ids::entropy::EntropyPool;
use crate::{Code, Error, Result};

/// One thread's entropy.
struct Pool {
    forks: forkguard::Guard,
    reseeds: Reseeds,
    // Boxed, so that a thread that never mints does not pay for it.
    bytes: Box<EntropyPool>,
}

thread_local! {
    static POOL: RefCell<Pool> = RefCell::new(Pool::new());
}

impl Pool {
    fn new() -> Self {
        // A new thread cannot tell whether the process has been copied since the counters were last used.
        reseed_counters();
        Self { forks: forkguard::new(), reseeds: Reseeds::new(), bytes: Box::default() }
    }

    #[cold]
    fn discard(&mut self) {
        self.bytes.discard();
        reseed_counters();
    }
}

fn draw_from_system(bytes: &mut [u8]) -> Result<()> {
    getrandom::fill(bytes)
        .map_err(|cause| Error::new(Code::UnsupportedRuntime, format!("no entropy: {cause}")).caused_by(cause))
}

#[cfg(not(feature = "fast-rng"))]
pub fn draw(block: &mut [u8]) -> Result<()> {
    draw_from_system(block)
}

/// Each block has a key of its own, so no state outlives it and `reseed` has nothing more to drop.
#[cfg(feature = "fast-rng")]
pub fn draw(block: &mut [u8]) -> Result<()> {
    use chacha20::rand_core::{Rng, SeedableRng};

    let mut key = [0; 32];
    draw_from_system(&mut key)?;
    chacha20::ChaCha12Rng::from_seed(key).fill_bytes(block);
    Ok(())
}

/// Lends this thread's pool, which holds nothing from before a copy of the process was made.
#[inline]
pub fn with_pool<T>(take: impl FnOnce(&mut EntropyPool) -> Result<T>) -> Result<T> {
    let outcome = POOL.try_with(|cell| {
        let pool = &mut *cell.borrow_mut();
        if pool.forks.detected_fork() | pool.reseeds.take() {
            pool.discard();
        }
        take(&mut pool.bytes)
    });
    outcome.unwrap_or_else(|_| Err(Error::new(Code::UnsupportedRuntime, "no entropy: the thread is ending")))
}
