//! An async client of a mintid server, for the tokio runtime. It never blocks the executor.
//!
//! ```no_run
//! # async fn run(token: &str) -> mintid::Result<()> {
//! let client = mintid::tokio::Client::new("https://ids.example.com", token)?;
//! let orders = client.open("orders").await?;
//! assert!(orders.next().await? < orders.next().await?);
//! # Ok(())
//! # }
//! ```

mod http;
mod ids;
mod series;
mod source;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use http::Server;
pub use ids::Ids;
pub use series::Series;
use source::Source;

use super::DEFAULT_TIMEOUT;
use super::transport::Cause;
use crate::Result;
use crate::protocol::name::check_name;

/// A client of one server. Its clones share connections and the token.
#[derive(Clone)]
pub struct Client {
    server: Arc<Server>,
    timeout: Duration,
}

impl Client {
    /// A client of the server at `url`, which may have a path. It sends nothing yet. For a public source, the token may
    /// be empty.
    pub fn new(url: &str, token: &str) -> Result<Self> {
        Server::with_token(url, token).map(Self::of)
    }

    /// The same, with a function that gives the token. That is called for the first request, and again whenever the
    /// server refuses its token.
    pub fn refreshing<Token, Failed>(url: &str, new_token: impl Fn() -> Token + Send + Sync + 'static) -> Result<Self>
    where
        Token: Future<Output = std::result::Result<String, Failed>> + Send + 'static,
        Failed: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        let new_token = move || {
            let token = new_token();
            Box::pin(async move { token.await.map_err(Into::<Cause>::into) }) as _
        };
        Server::refreshing(url, Box::new(new_token)).map(Self::of)
    }

    fn of(server: Server) -> Self {
        Self { server: Arc::new(server), timeout: DEFAULT_TIMEOUT }
    }

    /// Sets the longest that a call waits, for whatever is opened afterwards. It is 10 s by default.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Opens a Snowflake source or a sequence, cached or strict, and waits for a first lease. Open a source once, and
    /// share clones of the result.
    pub async fn open(&self, source: &str) -> Result<Ids> {
        check_name(source)?;
        Ids::open(Source::new(&self.server, source), self.timeout).await
    }

    /// Opens a series. Nothing is sent until a number is asked for. Open it once, and share clones of the result.
    pub fn series(&self, source: &str) -> Result<Series> {
        check_name(source)?;
        Ok(Series { source: Source::new(&self.server, source), timeout: self.timeout })
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("timeout", &self.timeout).finish_non_exhaustive()
    }
}
