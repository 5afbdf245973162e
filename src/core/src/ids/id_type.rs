//! Checks that an ID is of the one type that an application expects.

use crate::ids::formats::text::{Quoted, invalid_id};
use crate::ids::formats::{Ksuid, TypeId, Ulid, hex};
use crate::ids::inspect::rfc_version;
use crate::ids::parse;
use crate::{Error, Layout, Result, Uuid};

/// A type of ID.
///
/// ```
/// let user = mintid::internal::IdType::TypeId(Some("user".into()));
/// assert_eq!(user.parse(" User_01h455vb4pex5vsknk084sn02q")?, "user_01h455vb4pex5vsknk084sn02q");
/// assert!(user.parse("order_01h455vb4pex5vsknk084sn02q").is_err());
/// # Ok::<(), mintid::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IdType {
    /// A UUID of this version, or any 128 bits that are written as one.
    Uuid(Option<u64>),
    /// A ULID.
    Ulid,
    /// A KSUID.
    Ksuid,
    /// A TypeID with this prefix, or with any.
    TypeId(Option<String>),
    /// A number that this layout can hold.
    Snowflake(Layout),
}

impl IdType {
    /// The type that JavaScript knows by `format`. Only a TypeID has a `prefix`, and only a Snowflake a `layout`.
    pub fn named(format: &str, prefix: Option<String>, layout: Option<Layout>) -> Result<Self> {
        let name = parse::keyword(format);
        Error::require(prefix.is_none() || name == "typeid", "only a typeid has a prefix")?;
        Error::require(layout.is_none() || name == "snowflake", "only a snowflake has a layout")?;
        TypeId::new(prefix.as_deref().unwrap_or_default(), Uuid::nil())?;
        Ok(match name.as_str() {
            "uuid" => Self::Uuid(None),
            "uuidv4" => Self::Uuid(Some(4)),
            "uuidv7" => Self::Uuid(Some(7)),
            "ulid" => Self::Ulid,
            "ksuid" => Self::Ksuid,
            "typeid" => Self::TypeId(prefix),
            "snowflake" => Self::Snowflake(layout.unwrap_or_default()),
            _ => {
                let names = "the format must be uuid, uuidv4, uuidv7, ulid, ksuid, typeid or snowflake, not ";
                return Err(Error::invalid(format!("{names}{}", Quoted(format))));
            }
        })
    }

    /// Reads an ID of this type as people type it, and gives its canonical form.
    pub fn parse(&self, id: &str) -> Result<String> {
        let text = parse::unwrap(id)?;
        match self {
            Self::Uuid(wanted) => {
                let id = parse::parse_uuid(text)?;
                match (*wanted, rfc_version(id)) {
                    (Some(wanted), found) if found != Some(wanted) => {
                        let found = found.map_or("none".into(), |found| found.to_string());
                        Err(invalid_id(format!("the UUID's version must be {wanted}, but is {found}")))
                    }
                    _ => Ok(hex::uuid_text(id)),
                }
            }
            Self::Ulid => text.parse().map(Ulid::text),
            Self::Ksuid => text.parse().map(Ksuid::text),
            Self::TypeId(wanted) => {
                let id: TypeId = text.to_ascii_lowercase().parse()?;
                match wanted.as_deref().filter(|wanted| *wanted != id.prefix()) {
                    Some(wanted) => {
                        Err(invalid_id(format!("the prefix must be {}, not {}", Quoted(wanted), Quoted(id.prefix()))))
                    }
                    None => Ok(id.to_string()),
                }
            }
            Self::Snowflake(layout) => {
                let id = parse::parse_integer(text)?;
                layout.check_holds(id).map(|()| id.to_string())
            }
        }
    }

    /// A regular expression for the canonical form. With [`Self::greatest`], it lets a host check an ID by itself.
    pub fn pattern(&self) -> String {
        // Written out, a class matches faster than with a count.
        let hex = |count| "[0-9a-f]".repeat(count);
        let base32 = |class: &str| format!("[0-7]{}", class.repeat(25));
        let body = match self {
            Self::Uuid(version) => {
                let (version, variant) = version.map_or((hex(1), hex(1)), |it| (it.to_string(), "[89ab]".to_owned()));
                [hex(8), hex(4), version + &hex(3), variant + &hex(3), hex(12)].join("-")
            }
            Self::Ulid => base32("[0-9A-HJKMNP-TV-Z]"),
            Self::Ksuid => "[0-9A-Za-z]{27}".to_owned(),
            Self::TypeId(prefix) => {
                let (prefix, separator) = match prefix.as_deref() {
                    Some("") => ("", ""),
                    Some(prefix) => (prefix, "_"),
                    None => ("(?:[a-z](?:[a-z_]{0,61}[a-z])?_)?", ""),
                };
                format!("{prefix}{separator}{}", base32("[0-9a-hjkmnp-tv-z]"))
            }
            Self::Snowflake(_) => "(?:0|[1-9][0-9]*)".to_owned(),
        };
        format!("^{body}$")
    }

    /// The greatest ID of this type, where [`Self::pattern`] lets greater ones through.
    pub fn greatest(&self) -> Option<String> {
        match self {
            Self::Ksuid => Some(Ksuid([0xff; 20]).text()),
            Self::Snowflake(layout) => Some(layout.last_id().to_string()),
            _ => None,
        }
    }
}
