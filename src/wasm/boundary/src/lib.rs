//! What every wasm module of the npm package needs from JavaScript.

#[cfg(feature = "values")]
pub mod values;

use mintid::formats::Generator;
use mintid::{Code, Error};
use wasm_bindgen::prelude::*;

/// The default allocator would be a third of the minting module, and no hot path allocates.
#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: lol_alloc::LockedAllocator<lol_alloc::FreeListAllocator> =
    lol_alloc::LockedAllocator::new(lol_alloc::FreeListAllocator::new());

#[wasm_bindgen]
extern "C" {
    /// The package's error class, which the build puts in scope of each module's glue.
    pub type MintError;

    #[wasm_bindgen(constructor)]
    fn new(code: &str, message: &str, retry_after_ms: Option<f64>) -> MintError;

    /// Web Crypto's `getRandomValues`, which the build puts in scope too.
    #[wasm_bindgen(catch, js_name = fillRandom)]
    fn fill_random(block: &mut [u8]) -> Result<(), JsValue>;
}

impl From<Error> for MintError {
    #[cold]
    fn from(error: Error) -> Self {
        Self::new(error.code.as_str(), &error.message, error.retry_after_ms.map(|wait_ms| wait_ms as f64))
    }
}

/// Fills `block` from Web Crypto, unless that has been replaced by something that would repeat IDs.
#[cold]
pub fn draw_entropy(block: &mut [u8]) -> mintid::Result<()> {
    let unsupported = |message| Error::new(Code::UnsupportedRuntime, message);
    let before = block.last_chunk::<16>().copied();
    fill_random(block).map_err(|_| {
        unsupported(
            "crypto.getRandomValues is missing or failed. In a Worker, mint inside a request; \
             in React Native, import react-native-get-random-values first",
        )
    })?;
    // A mock leaves the end as it was, or writes a pattern that repeats. Real entropy does so once in 2^127 draws.
    let end = block.last_chunk::<16>();
    let earlier = block.len().checked_sub(256).and_then(|length| block[..length].last_chunk());
    if end.is_some() && (end == before.as_ref() || end == earlier) {
        return Err(unsupported(
            "crypto.getRandomValues did not fill its argument with new random bytes, so IDs would repeat. \
             Remove the mock of it; for repeatable IDs, use mintid/testing",
        ));
    }
    Ok(())
}

/// A time from JavaScript, if `G` can hold it. A plain cast would turn a negative one into 0.
#[inline]
pub fn checked_time<G: Generator>(time: f64) -> mintid::Result<u64> {
    let unix_ms = if time >= 0.0 { time as u64 } else { u64::MAX };
    G::check_time(unix_ms).map(|()| unix_ms)
}
