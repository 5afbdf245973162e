use super::Client;
use crate::native::series::{Attempts, body_of};
use crate::{IssuedNumber, NumberRequest, Result};

/// Numbers for documents, from a series. Within a key and period they have no gap and no repeat.
#[derive(Clone, Debug)]
pub struct Series {
    pub(super) client: Client,
    pub(super) source: String,
}

impl Series {
    /// Takes the next number, or gives back the one that this key and ref already have. It retries by itself. Without a
    /// ref, a call that fails or is dropped may still have spent a number.
    pub async fn issue(&self, request: NumberRequest) -> Result<IssuedNumber> {
        let (body, mut attempts) = (body_of(request)?, Attempts::new(self.client.timeout));
        loop {
            let answer = self.client.server.post(&self.source, "numbers", &body, attempts.patience_ms()).await;
            match answer.and_then(|answer| answer.read()) {
                Ok(number) => return Ok(number),
                Err(failure) => tokio::time::sleep(attempts.pause_after(failure)?).await,
            }
        }
    }
}
