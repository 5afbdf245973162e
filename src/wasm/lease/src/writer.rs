use mintid::client::Minted;
use wasm_bindgen::prelude::*;

const CHUNK_IDS: usize = 2_048;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = BigInt64Array, typescript_type = "BigInt64Array")]
    pub type Ids;
    #[wasm_bindgen(constructor, js_class = BigInt64Array)]
    fn new(length: u32) -> Ids;
    #[wasm_bindgen(method, js_class = BigInt64Array)]
    fn set(this: &Ids, ids: &[i64], offset: u32);
}

/// Copies runs into a JavaScript array, a chunk at a time.
pub fn to_array(minted: Minted) -> Ids {
    let array = Ids::new(minted.runs.iter().map(|run| run.count as u32).sum());
    let (mut chunk, mut written) = (Vec::new(), 0);
    for run in minted.runs {
        for id in run {
            chunk.push(id as i64);
            if chunk.len() == CHUNK_IDS {
                array.set(&chunk, written);
                written += CHUNK_IDS as u32;
                chunk.clear();
            }
        }
    }
    array.set(&chunk, written);
    array
}
