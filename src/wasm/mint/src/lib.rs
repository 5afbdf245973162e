//! The small module behind the self-contained formats. Each has an export that writes a batch of IDs to one buffer.

use std::cell::{Cell, RefCell};

use mintid::Error;
use mintid::formats::{
    Alphabet, Generator, KsuidGenerator, NanoIdGenerator, TypeId, TypeIdGenerator, UlidGenerator, UuidV4, UuidV7,
};
use mintid::internal::EntropyPool;
use mintid_boundary::{MintError, checked_time, draw_entropy};
use wasm_bindgen::prelude::*;

const OUTPUT_BYTES: usize = 49_152;

/// What a batch is for. The numbers are those in `pkg/src/formats/batch.ts`.
const BINARY: u8 = 1;
const BACKFILL: u8 = 2;

struct Buffers {
    entropy: EntropyPool,
    output: [u8; OUTPUT_BYTES],
}

struct State {
    buffers: Buffers,
    // Backfilling has the second generator of each pair, so that it leaves the live order alone.
    uuid_v7: [UuidV7; 2],
    ulid: [UlidGenerator; 2],
    type_id: [TypeIdGenerator; 2],
}

thread_local! {
    static FAILURE: Cell<Option<Error>> = const { Cell::new(None) };
    static STATE: RefCell<State> = const {
        RefCell::new(State {
            buffers: Buffers { entropy: EntropyPool::new(), output: [0; OUTPUT_BYTES] },
            uuid_v7: [const { UuidV7::new() }; 2],
            ulid: [const { UlidGenerator::new() }; 2],
            type_id: [const { TypeIdGenerator::new() }; 2],
        })
    };
}

impl Buffers {
    /// Returns the size of the memory, by which JavaScript knows that its view of it still holds. On failure it returns
    /// 0, and leaves the cause for [`failure`]. A `Result` would cross as an array, which costs as much as minting an ID.
    fn write<G: Generator>(&mut self, pair: &mut [G; 2], count: usize, time: f64, mode: u8) -> usize {
        self.try_write(pair, count, time, mode).map_err(fail).map_or(0, |()| memory_pages())
    }

    fn try_write<G: Generator>(&mut self, pair: &mut [G; 2], count: usize, time: f64, mode: u8) -> Result<(), Error> {
        let unix_ms = checked_time::<G>(time)?;
        let random = self.entropy.take(count * G::RANDOM_BYTES, draw_entropy)?;
        let generator = &mut pair[usize::from(mode == BACKFILL)];
        if mode == BACKFILL {
            generator.rewind_to(unix_ms);
        }
        if mode == BINARY {
            generator.write_bytes(unix_ms, random, &mut self.output);
        } else {
            generator.write_text(unix_ms, random, &mut self.output);
        }
        Ok(())
    }
}

#[cfg(target_arch = "wasm32")]
fn memory_pages() -> usize {
    std::arch::wasm32::memory_size::<0>()
}

/// Only clippy compiles this crate for another target.
#[cfg(not(target_arch = "wasm32"))]
fn memory_pages() -> usize {
    unreachable!()
}

/// The address of the buffer that batches are written to.
#[wasm_bindgen]
pub fn output() -> *const u8 {
    STATE.with_borrow(|state| state.buffers.output.as_ptr())
}

#[cold]
#[inline(never)]
fn fail(error: Error) {
    FAILURE.set(Some(error));
}

/// Why the last batch could not be written.
#[wasm_bindgen]
pub fn failure() -> Option<MintError> {
    FAILURE.take().map(MintError::from)
}

#[wasm_bindgen]
pub fn uuidv4(count: usize, time: f64, mode: u8) -> usize {
    STATE.with_borrow_mut(|state| state.buffers.write(&mut [UuidV4; 2], count, time, mode))
}

#[wasm_bindgen]
pub fn uuidv7(count: usize, time: f64, mode: u8) -> usize {
    STATE.with_borrow_mut(|state| state.buffers.write(&mut state.uuid_v7, count, time, mode))
}

#[wasm_bindgen]
pub fn ulid(count: usize, time: f64, mode: u8) -> usize {
    STATE.with_borrow_mut(|state| state.buffers.write(&mut state.ulid, count, time, mode))
}

#[wasm_bindgen]
pub fn ksuid(count: usize, time: f64, mode: u8) -> usize {
    STATE.with_borrow_mut(|state| state.buffers.write(&mut [KsuidGenerator; 2], count, time, mode))
}

/// Leaves `gap` bytes before each suffix, for the caller to put the prefix in.
#[wasm_bindgen]
pub fn typeid(count: usize, time: f64, mode: u8, gap: usize) -> usize {
    const SUFFIX: usize = size_of::<<TypeIdGenerator as Generator>::Text>();
    STATE.with_borrow_mut(|State { buffers, type_id, .. }| {
        let outcome = buffers.write(type_id, count, time, mode);
        for index in (0..count).rev() {
            buffers.output.copy_within(index * SUFFIX..(index + 1) * SUFFIX, index * (gap + SUFFIX) + gap);
        }
        outcome
    })
}

#[wasm_bindgen]
pub fn nanoid(count: usize, time: f64, mode: u8) -> usize {
    STATE.with_borrow_mut(|state| state.buffers.write(&mut [NanoIdGenerator; 2], count, time, mode))
}

#[wasm_bindgen(js_name = checkPrefix)]
pub fn check_prefix(prefix: &str) -> Result<(), MintError> {
    Ok(TypeId::check_prefix(prefix)?)
}

/// Writes `length` characters to cut custom Nano IDs from, and returns how many bytes they take.
#[wasm_bindgen(js_name = randomText)]
pub fn random_text(alphabet: Option<String>, length: usize) -> Result<usize, MintError> {
    let alphabet = Alphabet::new(alphabet.as_deref().unwrap_or(Alphabet::URL_SAFE))?;
    STATE.with_borrow_mut(|State { buffers: Buffers { entropy, output }, .. }| {
        let mut end = 0;
        alphabet.sample(length, entropy, draw_entropy, |next| end += next.encode_utf8(&mut output[end..]).len())?;
        Ok(end)
    })
}

#[wasm_bindgen]
pub fn reseed(forget_time: bool) {
    STATE.with_borrow_mut(|state| {
        state.buffers.entropy.discard();
        if forget_time {
            (state.uuid_v7, state.ulid, state.type_id) = Default::default();
            return;
        }
        state.uuid_v7.iter_mut().for_each(Generator::reseed);
        state.ulid.iter_mut().for_each(Generator::reseed);
        state.type_id.iter_mut().for_each(Generator::reseed);
    });
}
