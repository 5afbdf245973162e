//! Posting to a server, with a token that may have to be refreshed.

use std::pin::Pin;
use std::time::{Duration, SystemTime};

use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue, LOCATION, RETRY_AFTER};
use reqwest::redirect::Policy;
use reqwest::{Response, StatusCode, Url};
use tokio::sync::Mutex;

use crate::client::Failure;
use crate::native::millis;
use crate::native::transport::{Answer, Cause, is_problem, unreachable};
use crate::{Code, Error};

/// Over four times the largest answer that a source gives.
const MAX_ANSWER_BYTES: usize = 1024 * 1024;

type NewToken = Box<dyn Fn() -> Pin<Box<dyn Future<Output = Result<String, Cause>> + Send>> + Send + Sync>;

pub(super) struct Server {
    http: reqwest::Client,
    url: String,
    /// The `authorization` header. It is locked while a new token is fetched, so that one serves every request.
    bearer: Mutex<Option<HeaderValue>>,
    new_token: Option<NewToken>,
}

impl Server {
    pub fn with_token(url: &str, token: &str) -> crate::Result<Self> {
        Self::new(url, bearer(token)?, None)
    }

    pub fn refreshing(url: &str, new_token: NewToken) -> crate::Result<Self> {
        Self::new(url, None, Some(new_token))
    }

    fn new(url: &str, bearer: Option<HeaderValue>, new_token: Option<NewToken>) -> crate::Result<Self> {
        let is_plain = |url: &Url| {
            matches!(url.scheme(), "http" | "https") && url.as_str() == url.origin().ascii_serialization() + url.path()
        };
        let rule = "url must be an http or https address, with no user, query or fragment";
        let url = Url::parse(url).ok().filter(is_plain).ok_or(Error::invalid(rule))?;
        // A redirect would turn the request into a GET, or drop its token.
        let http = reqwest::Client::builder().redirect(Policy::none()).build().map_err(|cause| {
            Error::new(Code::UnsupportedRuntime, format!("no HTTP client could be made: {cause}")).caused_by(cause)
        })?;
        Ok(Self { http, url: url.as_str().trim_end_matches('/').into(), bearer: bearer.into(), new_token })
    }

    /// Posts `body` to `path` below a source's address.
    pub async fn post(&self, source: &str, path: &str, body: &str, patience_ms: u64) -> Result<Answer, Failure> {
        let url = format!("{}/v1/sources/{source}/{path}", self.url);
        let mut is_authorizing = false;
        let exchange = async {
            let mut refused = None;
            loop {
                is_authorizing = true;
                let (bearer, is_new) = self.authorize(refused.as_ref()).await?;
                is_authorizing = false;
                let request = self.http.post(&url).header(CONTENT_TYPE, "application/json").body(body.to_owned());
                let request = bearer.iter().fold(request, |request, bearer| request.header(AUTHORIZATION, bearer));
                let response = request.send().await.map_err(|cause| unreachable(cause.into()))?;
                let may_be_stale = self.new_token.is_some() && !is_new && refused.is_none();
                if response.status() != StatusCode::UNAUTHORIZED || !may_be_stale {
                    return read(response).await;
                }
                refused = bearer;
            }
        };
        let outcome = tokio::time::timeout(Duration::from_millis(patience_ms), exchange).await;
        outcome.unwrap_or_else(|_| {
            let what = if is_authorizing { "the token function" } else { "the server" };
            Err(Failure::unreachable(format!("{what} gave no answer within {patience_ms} ms")))
        })
    }

    /// Names the token function, if a call has run out of time before its request has.
    pub fn explain(&self, error: Error) -> Error {
        if error.code != Code::Unavailable || error.cause.is_some() || self.bearer.try_lock().is_ok() {
            return error;
        }
        Error { message: format!("{error} (the token function gave no answer)").into(), ..error }
    }

    /// A header other than the one that was `refused`, and whether its token has just been fetched.
    async fn authorize(&self, refused: Option<&HeaderValue>) -> crate::Result<(Option<HeaderValue>, bool)> {
        let mut held = self.bearer.lock().await;
        let Some(new_token) = self.new_token.as_ref().filter(|_| held.is_none() || held.as_ref() == refused) else {
            return Ok((held.clone(), false));
        };
        // Its message is the application's, and could hold a secret.
        let failed = |cause| Error::new(Code::Unavailable, "the token function failed").caused_by(cause);
        *held = bearer(&new_token().await.map_err(failed)?)?;
        Ok((held.clone(), true))
    }
}

fn bearer(token: &str) -> crate::Result<Option<HeaderValue>> {
    let token = token.trim();
    let header = HeaderValue::try_from(format!("Bearer {token}")).ok().filter(|_| token.is_ascii());
    let mut header = header.ok_or(Error::invalid("token must be printable ASCII text"))?;
    header.set_sensitive(true);
    Ok((!token.is_empty()).then_some(header))
}

async fn read(mut response: Response) -> Result<Answer, Failure> {
    let (status, header) = (response.status(), |name| response.headers().get(name)?.to_str().ok());
    if status.is_redirection() {
        // The rest of that address may hold a secret.
        let target = header(LOCATION.as_str()).and_then(|location| response.url().join(location).ok());
        let target = target.map_or("another address".into(), |target| target.origin().ascii_serialization());
        let message = format!("the server answered with a redirect to {target}; give the address that it leads to");
        return Err(Error::invalid(message).into());
    }
    let stripe = header("mintid-stripe").and_then(|stripe| stripe.parse().ok());
    let retry_after_ms = header(RETRY_AFTER.as_str()).and_then(wait_ms);
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|cause| unreachable(cause.into()))? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_ANSWER_BYTES {
            return Err(
                Error::new(Code::TooLarge, "the answer is over 1 MiB, so it is not mintid's; check the url").into()
            );
        }
    }
    if status.is_success() || is_problem(&body) {
        return Ok(Answer { body, stripe });
    }
    // It comes from something in between.
    let code = match status {
        StatusCode::UNAUTHORIZED => Code::Unauthorized,
        StatusCode::FORBIDDEN => Code::Forbidden,
        StatusCode::NOT_FOUND => Code::NotFound,
        StatusCode::PAYLOAD_TOO_LARGE => Code::TooLarge,
        _ => Code::Unavailable,
    };
    let message = format!("the server answered {}, and not as mintid does", status.as_u16());
    Err(Error { retry_after_ms, ..Error::new(code, message) }.into())
}

/// A `Retry-After`, which is seconds or a date.
fn wait_ms(retry_after: &str) -> Option<u64> {
    let until_date = || httpdate::parse_http_date(retry_after).ok()?.duration_since(SystemTime::now()).ok();
    retry_after.parse().ok().map(Duration::from_secs).or_else(until_date).map(millis)
}
