//! AES-128 for FF1, from the rounds of `softaes`. They take constant time, and on single blocks in wasm they are quicker
//! than those of the `aes` crate.

use std::sync::{Arc, OnceLock};

use cipher::consts::{U1, U16};
use cipher::{
    BlockCipherEncBackend, BlockCipherEncClosure, BlockCipherEncrypt, BlockSizeUser, InOut, Key, KeyInit, KeySizeUser,
    ParBlocksSizeUser,
};
use softaes::key_schedule::key_expansion_128;
use softaes::{Block, SoftAes};

/// FF1 clones it in every round, so clones share the keys.
#[derive(Clone)]
pub(super) struct Aes128(Arc<Keyed>);

struct Keyed {
    round_keys: [Block; 11],
    /// The first block that was enciphered, and what it gave. FF1 starts with that block for each code of one length.
    first: OnceLock<(u128, [u8; 16])>,
}

impl Keyed {
    fn encrypt(&self, input: &[u8; 16]) -> [u8; 16] {
        let [first, middle @ .., last] = &self.round_keys;
        let state =
            middle.iter().fold(Block::from_bytes(input) ^ *first, |state, key| SoftAes::block_encrypt(&state, key));
        SoftAes::block_encrypt_last(&state, last).to_bytes()
    }
}

impl KeyInit for Aes128 {
    fn new(key: &Key<Self>) -> Self {
        Self(Arc::new(Keyed { round_keys: key_expansion_128(&key.0), first: OnceLock::new() }))
    }
}

impl BlockCipherEncBackend for Aes128 {
    fn encrypt_block(&self, mut block: InOut<'_, '_, cipher::Block<Self>>) {
        let input = block.get_in().0;
        let number = u128::from_ne_bytes(input);
        let (first, output) = self.0.first.get_or_init(|| (number, self.0.encrypt(&input)));
        block.get_out().0 = if number == *first { *output } else { self.0.encrypt(&input) };
    }
}

impl BlockCipherEncrypt for Aes128 {
    fn encrypt_with_backend(&self, closure: impl BlockCipherEncClosure<BlockSize = U16>) {
        closure.call(self);
    }
}

impl KeySizeUser for Aes128 {
    type KeySize = U16;
}

impl BlockSizeUser for Aes128 {
    type BlockSize = U16;
}

impl ParBlocksSizeUser for Aes128 {
    type ParBlocksSize = U1;
}
