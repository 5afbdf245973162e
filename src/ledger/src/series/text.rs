//! Keys and refs, which are their users' own text.

use mintid::{Error, Result};

/// The most UTF-8 bytes in a key, a ref or a format.
pub const MAX_TEXT_BYTES: usize = 256;
const QUOTED_CHARS: usize = 40;

/// A key or a ref in Unicode's composed form (NFC), so that `é` is one key however it was typed.
pub fn normalize(what: &str, text: &str) -> Result<String> {
    let composed = if text.is_ascii() { text.to_owned() } else { compose(text) };
    if composed.len() > MAX_TEXT_BYTES {
        let bytes = text.len().max(composed.len());
        let message = format!("{what} {} has {bytes} bytes; it may have at most {MAX_TEXT_BYTES}", quote(text));
        return Err(Error::invalid(message));
    }
    Ok(composed)
}

/// A JavaScript runtime has Unicode's tables already, and they would be an eighth of the Worker.
#[cfg(target_arch = "wasm32")]
fn compose(text: &str) -> String {
    js_sys::JsString::from(text).normalize("NFC").into()
}

#[cfg(not(target_arch = "wasm32"))]
fn compose(text: &str) -> String {
    unicode_normalization::UnicodeNormalization::nfc(text).collect()
}

/// A key or a ref that a caller has given. An empty one is a variable that was never set.
pub(crate) fn given(what: &str, text: Option<&str>) -> Result<String> {
    if text == Some("") {
        return Err(Error::invalid(format!("{what} is given, but empty; give it a value, or leave it out")));
    }
    normalize(what, text.unwrap_or_default())
}

/// Refuses to start a counter under a key that looks like another one.
pub(crate) fn check_new_key(key: &str) -> Result<()> {
    let is_unseen =
        |edge: char| edge.is_whitespace() || edge.is_control() || matches!(edge, '\u{200b}'..='\u{200f}' | '\u{feff}');
    if key.trim_matches(is_unseen) == key {
        return Ok(());
    }
    let cause = "has a space or a control character at an end, and would start a counter of its own";
    Err(Error::invalid(format!("key {} {cause}; remove that", quote(key))))
}

/// The start of a value, escaped for a message.
pub(crate) fn quote(text: &str) -> String {
    match text.char_indices().nth(QUOTED_CHARS) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
