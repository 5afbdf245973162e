use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

macro_rules! codes {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// What went wrong, under the name that JavaScript and HTTP use too.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[$doc])* #[serde(rename = $name)] $variant,)*
        }

        impl Code {
            /// The stable name, such as `invalid_argument`.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// The code with this stable name.
            pub fn from_name(name: &str) -> Option<Self> {
                [$(Self::$variant),*].into_iter().find(|code| code.as_str() == name)
            }
        }
    };
}

codes! {
    /// An argument is out of range or malformed.
    InvalidArgument = "invalid_argument",
    /// The text is not an ID.
    InvalidId = "invalid_id",
    /// The layout's time field has run out.
    LayoutExpired = "layout_expired",
    /// The credential is missing, wrong or expired.
    Unauthorized = "unauthorized",
    /// The credential does not cover this source or scope.
    Forbidden = "forbidden",
    /// No source has this name.
    UnknownSource = "unknown_source",
    /// There is no such route or record.
    NotFound = "not_found",
    /// The request contradicts the source's definition.
    Conflict = "conflict",
    /// A strict sequence grants no leases.
    StrictSource = "strict_source",
    /// The source has reached its end.
    Exhausted = "exhausted",
    /// The input is past a size limit.
    TooLarge = "too_large",
    /// A quota is used up for now.
    QuotaExceeded = "quota_exceeded",
    /// It may work later.
    Unavailable = "unavailable",
    /// The call would have to wait.
    NotReady = "not_ready",
    /// The coordinator has been restored from an older copy.
    Rewound = "rewound",
    /// The generator has been closed.
    Closed = "closed",
    /// The device's store could not be read or written.
    StorageFailed = "storage_failed",
    /// The runtime lacks something, such as entropy.
    UnsupportedRuntime = "unsupported_runtime",
}

/// A stable code, and a message that names the cause. Two are equal if they say the same, whatever led to them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Error {
    /// What went wrong.
    pub code: Code,
    /// The cause, for people.
    pub message: Cow<'static, str>,
    /// How long to wait, where waiting helps.
    pub retry_after_ms: Option<u64>,
    /// The error that led to it, such as a transport's or a store's. It is also the [`source`](std::error::Error::source).
    #[serde(skip)]
    pub cause: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// An error with this code and message, and no time to retry after.
    pub fn new(code: Code, message: impl Into<Cow<'static, str>>) -> Self {
        Self { code, message: message.into(), retry_after_ms: None, cause: None }
    }

    /// An [`InvalidArgument`](Code::InvalidArgument) error.
    pub fn invalid(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Code::InvalidArgument, message)
    }

    /// A server's error. A code from a newer server is retried if it says how long to wait, and is final otherwise.
    pub(crate) fn answered(code: &str, message: String, retry_after_ms: Option<u64>) -> Self {
        let unknown = if retry_after_ms.is_some() { Code::Unavailable } else { Code::Conflict };
        Self { retry_after_ms, ..Self::new(Code::from_name(code).unwrap_or(unknown), message) }
    }

    pub(crate) fn not_ours() -> Self {
        Self::new(Code::Unavailable, "the server answered, but not as mintid does")
    }

    /// Fails with [`InvalidArgument`](Code::InvalidArgument) and `rule`, unless the rule `holds`.
    #[inline]
    pub fn require(holds: bool, rule: &'static str) -> Result<()> {
        if holds { Ok(()) } else { Err(Self::invalid(rule)) }
    }

    /// The same error, saying when to try again.
    #[must_use]
    pub fn retry_after(self, wait_ms: u64) -> Self {
        Self { retry_after_ms: Some(wait_ms), ..self }
    }

    /// The same error, keeping the one that led to it.
    #[must_use]
    pub fn caused_by(self, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self { cause: Some(cause.into().into()), ..self }
    }
}

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        (self.code, &self.message, self.retry_after_ms) == (other.code, &other.message, other.retry_after_ms)
    }
}

impl Eq for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.cause.as_deref()?)
    }
}
