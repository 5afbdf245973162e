//! Takes a million IDs of a fixed worker ID as fast as it can, and prints the first and the last.

use mintid::{Ids, Layout};

fn main() -> mintid::Result<()> {
    let ids = Ids::fixed(Layout::default(), 1, None)?.take(1_000_000)?;
    println!("{} {}", ids[0], ids[ids.len() - 1]);
    Ok(())
}
