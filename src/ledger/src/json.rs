//! JSON from people, with errors that name the key.

use std::collections::BTreeSet;
use std::fmt;

use mintid::{Error, Result};
use serde::Deserialize;
use serde::de::{self, DeserializeOwned, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use crate::series::text::quote;

/// Reads a JSON object. Empty text is an empty object, and a byte order mark is passed over.
pub fn parse<T: DeserializeOwned>(text: &[u8]) -> Result<T> {
    from_value(read(text).map_err(|cause| Error::invalid(format!("the body is not valid JSON: {cause}")))?)
}

fn read(text: &[u8]) -> serde_json::Result<Value> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii();
    let text = if text.is_empty() { b"{}" } else { text };
    serde_json::from_slice::<UniqueKeys>(text)?;
    serde_json::from_slice(text)
}

pub(crate) fn from_value<T: DeserializeOwned>(value: Value) -> Result<T> {
    Error::require(value.is_object(), "expected a JSON object")?;
    serde_path_to_error::deserialize(value).map_err(|cause| Error::invalid(cause.to_string()))
}

/// JSON in which no object has a key twice. A `Value` would keep the last in silence.
struct UniqueKeys;

impl<'de> Deserialize<'de> for UniqueKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($visit:ident($($value:ty)?)),*) => {$(
        fn $visit<E>(self $(, _: $value)?) -> std::result::Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for UniqueKeys {
    type Value = Self;

    accept!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> std::result::Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> std::result::Result<Self, A::Error> {
        let mut keys = BTreeSet::new();
        while let Some((key, Self)) = entries.next_entry::<String, Self>()? {
            if let Some(key) = keys.replace(key) {
                return Err(de::Error::custom(format_args!("the key {} is there twice", quote(&key))));
            }
        }
        Ok(self)
    }
}
