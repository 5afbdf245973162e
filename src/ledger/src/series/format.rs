//! How a series writes its numbers.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::date::{Date, Reset};
use super::text::{MAX_TEXT_BYTES, quote};
use mintid::{Error, Result};

const MAX_WIDTH: usize = 32;
/// The years that `{yy}` stands for. A window that moved with the clock would let a text repeat a century later.
const CENTURY: std::ops::RangeInclusive<i32> = 2000..=2099;

/// Text with `{n}` or `{n:WIDTH}` once, and any of `{key}`, `{yyyy}`, `{yy}`, `{mm}` and `{dd}`.
///
/// Within a key, only the number varies in width, so two numbers never have the same text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Format(Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Text(String),
    Number { width: usize },
    Key,
    Year,
    ShortYear,
    Month,
    Day,
}

const PLACEHOLDERS: [(&str, Part); 6] = [
    ("n", Part::Number { width: 1 }),
    ("key", Part::Key),
    ("yyyy", Part::Year),
    ("yy", Part::ShortYear),
    ("mm", Part::Month),
    ("dd", Part::Day),
];

impl Part {
    /// Reads what stands between a pair of braces.
    fn placeholder(inside: &str) -> std::result::Result<Self, String> {
        let name = inside.replace(' ', "").to_ascii_lowercase();
        if let Some(width) = name.strip_prefix("n:") {
            let width = width.parse().ok().filter(|width| (1..=MAX_WIDTH).contains(width));
            let wrong = || format!("has {{{inside}}}; the width must be from 1 to {MAX_WIDTH}");
            return width.map(|width| Self::Number { width }).ok_or_else(wrong);
        }
        let known = PLACEHOLDERS.into_iter().find_map(|(known, part)| (known == name).then_some(part));
        let choices = "{n}, {n:WIDTH}, {key}, {yyyy}, {yy}, {mm} and {dd}";
        known.ok_or_else(|| format!("has the unknown placeholder {{{inside}}}; the placeholders are {choices}"))
    }
}

impl Default for Format {
    fn default() -> Self {
        Self(vec![Part::Number { width: 1 }])
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refuse = |fault: &str| Error::invalid(format!("{} {fault}", quote(text)));
        if text.len() > MAX_TEXT_BYTES {
            return Err(refuse(&format!("has {} bytes; it may have at most {MAX_TEXT_BYTES}", text.len())));
        }
        let (mut parts, mut rest) = (Vec::new(), text);
        while !rest.is_empty() {
            let (literal, braced) = rest.split_at(rest.find(['{', '}']).unwrap_or(rest.len()));
            if literal.is_empty() {
                let pair = braced.strip_prefix('{').and_then(|opened| opened.split_once('}'));
                let (inside, after) = pair.ok_or_else(|| refuse("has a brace that is not part of a placeholder"))?;
                parts.push(Part::placeholder(inside).map_err(|fault| refuse(&fault))?);
                rest = after;
            } else {
                parts.push(Part::Text(literal.to_owned()));
                rest = braced;
            }
        }
        match parts.iter().filter(|part| matches!(part, Part::Number { .. })).count() {
            0 => Err(refuse("has no {n}; put {n} or {n:WIDTH} where the number goes")),
            1 => Ok(Self(parts)),
            _ => Err(refuse("has {n} more than once; keep one")),
        }
    }
}

impl Format {
    /// Fails unless the text tells one period from another.
    pub(crate) fn check_shows(&self, reset: Reset) -> Result<()> {
        let needs = [
            (Reset::Year, self.0.contains(&Part::Year) || self.0.contains(&Part::ShortYear), "{yyyy} or {yy}"),
            (Reset::Month, self.0.contains(&Part::Month), "{mm}"),
            (Reset::Day, self.0.contains(&Part::Day), "{dd}"),
        ];
        let Some((.., missing)) = needs.iter().find(|(unit, is_shown, _)| *unit <= reset && !is_shown) else {
            return Ok(());
        };
        let format = quote(&self.to_string());
        let cause = "does not show the whole period, so its text would repeat after a reset";
        Err(Error::invalid(format!("format {format} {cause}; add {missing}")))
    }

    /// Fails if a key that ends or starts with a digit could run into the number.
    pub(crate) fn check_separates_key(&self) -> Result<()> {
        let separates =
            |part: &Part| matches!(part, Part::Text(text) if text.bytes().any(|byte| !byte.is_ascii_digit()));
        let joins =
            |parts: &[Part]| parts.contains(&Part::Key) && parts.iter().any(|part| matches!(part, Part::Number { .. }));
        if !self.0.split(separates).any(joins) {
            return Ok(());
        }
        let cause = "would write number 11 of the key till1 and number 1 of till11 alike";
        let format = quote(&self.to_string());
        Err(Error::invalid(format!("format {format} {cause}; put a separator, such as -, between {{key}} and {{n}}")))
    }

    /// Fails if `date` would be written like one in another period.
    pub(crate) fn check_date(&self, date: Date, reset: Reset) -> Result<()> {
        if reset == Reset::Never || self.0.contains(&Part::Year) || CENTURY.contains(&date.parts().0) {
            return Ok(());
        }
        let rule = "the format shows the year only as {yy}, so it must be from 2000 to 2099, or the text could repeat";
        Err(Error::invalid(format!("date is \"{date}\"; {rule}")))
    }

    /// The text of number `n`.
    pub fn write(&self, n: u64, key: &str, date: Date) -> String {
        let (year, month, day) = date.parts();
        let write = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Number { width } => format!("{n:0width$}"),
            Part::Key => key.to_owned(),
            Part::Year => format!("{year:04}"),
            Part::ShortYear => format!("{:02}", year % 100),
            Part::Month => format!("{month:02}"),
            Part::Day => format!("{day:02}"),
        };
        self.0.iter().map(write).collect()
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            Part::Text(text) => f.write_str(text),
            Part::Number { width: width @ 2.. } => write!(f, "{{n:{width}}}"),
            _ => {
                PLACEHOLDERS.iter().filter(|(_, known)| known == part).try_for_each(|(name, _)| write!(f, "{{{name}}}"))
            }
        })
    }
}

impl TryFrom<String> for Format {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Format> for String {
    fn from(format: Format) -> Self {
        format.to_string()
    }
}
