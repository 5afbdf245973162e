//! The module behind `mintid/uuid`. Each export leaves a UUID in one buffer. JavaScript has checked every length.

use std::cell::RefCell;

use mintid::Error;
use mintid::formats::{Generator, UuidV4, UuidV7};
use mintid::internal::EntropyPool;
use mintid::internal::uuid_v1::{self, Order, Origin, Stamper};
use mintid_boundary::{MintError, checked_time, draw_entropy};
use uuid::{Builder, Uuid};
use wasm_bindgen::prelude::*;

type Bytes = Box<[u8]>;

thread_local! {
    /// The latest result: its 16 bytes, and then its text.
    static OUTPUT: RefCell<[u8; 52]> = const { RefCell::new([0; 52]) };
    static ENTROPY: RefCell<EntropyPool> = const { RefCell::new(EntropyPool::new()) };
    static STAMPER: RefCell<Stamper> = const { RefCell::new(Stamper::new()) };
}

fn array<const N: usize>(bytes: &[u8], start: usize) -> [u8; N] {
    std::array::from_fn(|index| bytes[start + index])
}

fn read(bytes: &[u8]) -> Uuid {
    Uuid::from_bytes(array(bytes, 0))
}

#[inline(never)]
fn write(id: Uuid) {
    OUTPUT.with_borrow_mut(|output| {
        output[..16].copy_from_slice(id.as_bytes());
        output[16..].copy_from_slice(&UuidV4::text(&id));
    });
}

fn order(version: u8) -> Order {
    if version == 1 { Order::V1 } else { Order::V6 }
}

/// The caller's 16 random bytes, or else our own.
fn or_entropy(random: Option<Bytes>) -> Result<[u8; 16], Error> {
    match random {
        Some(random) => Ok(array(&random, 0)),
        None => ENTROPY.with_borrow_mut(|entropy| Ok(array(entropy.take(16, draw_entropy)?, 0))),
    }
}

#[wasm_bindgen]
pub fn output() -> *const u8 {
    OUTPUT.with_borrow(|output| output.as_ptr())
}

#[wasm_bindgen(js_name = fromText)]
pub fn from_text(valid: &str) {
    write(Uuid::try_parse(valid).unwrap_or_default());
}

#[wasm_bindgen(js_name = fromBytes)]
pub fn from_bytes(id: &[u8]) {
    write(read(id));
}

#[wasm_bindgen]
pub fn reorder(id: &[u8], from_version: u8, to_version: u8) {
    write(order(to_version).write(order(from_version).read(read(id)), read(id)));
}

/// Version 1 or 6 with no options. Only version 1 keeps its node from one ID to the next.
#[wasm_bindgen]
pub fn stamped(version: u8, now_ms: f64) -> Result<(), MintError> {
    let fresh = Origin::random(array(&or_entropy(None)?, 8));
    let (ticks, kept) = STAMPER.with_borrow_mut(|stamper| stamper.stamp(now_ms as i64, fresh))?;
    write(if version == 1 { kept } else { fresh }.mint(order(version), ticks));
    Ok(())
}

#[wasm_bindgen]
pub fn gregorian(
    version: u8,
    random: Option<Bytes>,
    unix_ms: f64,
    extra_ticks: u16,
    clock_sequence: Option<u16>,
    node: Option<Bytes>,
) -> Result<(), MintError> {
    let fresh = Origin::random(array(&or_entropy(random)?, 8));
    let origin = Origin {
        clock_sequence: clock_sequence.unwrap_or(fresh.clock_sequence),
        node: node.map_or(fresh.node, |node| array(&node, 0)),
    };
    write(origin.mint(order(version), uuid_v1::ticks(unix_ms as i64, extra_ticks)?));
    Ok(())
}

#[wasm_bindgen(js_name = hashBytes)]
pub fn hash_bytes(version: u8, namespace: &[u8], name: &[u8]) {
    write(if version == 3 { Uuid::new_v3(&read(namespace), name) } else { Uuid::new_v5(&read(namespace), name) });
}

#[wasm_bindgen(js_name = hashText)]
pub fn hash_text(version: u8, namespace: &[u8], name: &str) {
    hash_bytes(version, namespace, name.as_bytes());
}

#[wasm_bindgen]
pub fn v4(random: Option<Bytes>) -> Result<(), MintError> {
    write(UuidV4.mint(0, &or_entropy(random)?));
    Ok(())
}

/// The `uuid` package's layout: the time, a 32-bit sequence, and the last 42 random bits.
#[wasm_bindgen]
pub fn v7(random: Option<Bytes>, time: f64, sequence: Option<u32>) -> Result<(), MintError> {
    let unix_ms = checked_time::<UuidV7>(time)?;
    let random = or_entropy(random)?;
    let sequence = u64::from(sequence.unwrap_or(u32::from_be_bytes(array(&random, 6)) % (1 << 31)));
    let tail = u64::from_be_bytes(array(&random, 8)) % (1 << 42);
    let id = Uuid::from_u64_pair(unix_ms << 16 | sequence >> 20, sequence << 42 | tail);
    let builder = Builder::from_bytes(id.into_bytes()).with_variant(uuid::Variant::RFC4122);
    write(builder.with_version(uuid::Version::SortRand).into_uuid());
    Ok(())
}

#[wasm_bindgen]
pub fn reseed() {
    ENTROPY.with_borrow_mut(EntropyPool::discard);
    STAMPER.take();
}
