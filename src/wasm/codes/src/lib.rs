//! `mintid/codes`. JavaScript cannot say when it has done with a key, so keys go into slots, which it uses again.

use std::cell::RefCell;

use mintid::Error;
use mintid::codes::{Alphabet, Options, PublicCodes};
use mintid::internal::Decimal;
use mintid_boundary::MintError;
use wasm_bindgen::prelude::*;

thread_local! {
    static SLOTS: RefCell<Vec<PublicCodes>> = const { RefCell::new(Vec::new()) };
}

/// Fills a slot that is in use, or the first that is not.
#[wasm_bindgen]
pub fn install(slot: usize, secret: &str, name: &str, digits: bool, length: Option<usize>) -> Result<(), MintError> {
    let alphabet = if digits { Alphabet::Digits } else { Alphabet::Base32 };
    let codes = PublicCodes::new(secret, Options { name, alphabet, length })?;
    SLOTS.with_borrow_mut(|slots| match slots.get_mut(slot) {
        Some(used) => *used = codes,
        None => slots.push(codes),
    });
    Ok(())
}

#[wasm_bindgen]
pub fn encode(slot: usize, number: &str) -> Result<String, MintError> {
    let rule = "only a whole number from 0 to 9223372036854775807 has a code";
    let Decimal(number) = number.parse().map_err(|_| Error::invalid(rule))?;
    Ok(SLOTS.with_borrow(|slots| slots[slot].encode(number))?)
}

#[wasm_bindgen]
pub fn decode(slot: usize, text: &str) -> Result<u64, MintError> {
    Ok(SLOTS.with_borrow(|slots| slots[slot].decode(text))?)
}
