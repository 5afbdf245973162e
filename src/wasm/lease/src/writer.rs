use js_sys::BigInt64Array;
use mintid::Run;
use mintid::client::Minted;
use wasm_bindgen::JsValue;

const CHUNK_IDS: usize = 2_048;

/// One ID as a `bigint`, which costs far less than an array does, and any other number of them as an array.
pub fn to_ids(minted: Minted) -> JsValue {
    match minted.runs[..] {
        [Run { first, count: 1, .. }] => first.into(),
        _ => to_array(minted).into(),
    }
}

/// Copies runs into a JavaScript array, a chunk at a time.
fn to_array(minted: Minted) -> BigInt64Array {
    let array = BigInt64Array::new_with_length(minted.runs.iter().map(|run| run.count as u32).sum());
    let (mut chunk, mut written) = (Vec::new(), 0);
    let mut flush = |chunk: &mut Vec<i64>| {
        let end = written + chunk.len() as u32;
        array.subarray(written, end).copy_from(chunk);
        written = end;
        chunk.clear();
    };
    for run in minted.runs {
        for id in run {
            chunk.push(id as i64);
            if chunk.len() == CHUNK_IDS {
                flush(&mut chunk);
            }
        }
    }
    flush(&mut chunk);
    array
}
