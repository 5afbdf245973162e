use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::client::Device;
use crate::{Code, Error, Result};

/// Keeps one source's reserve. Everything on the device that opens the source must share it.
pub trait ReserveStore: Send + Sync + 'static {
    /// Passes the stored text to `change`, and stores what that returns, unless it is `None`. No other update may come
    /// in between, and this must not return until the write would survive a power cut.
    fn update(&self, change: &mut dyn FnMut(Option<&str>) -> Option<String>) -> io::Result<()>;
}

/// A reserve in a file, which threads and processes may share. Keep it out of backups: an old copy repeats its IDs.
#[derive(Clone, Debug)]
pub struct FileStore(PathBuf);

impl FileStore {
    /// The file is made on first use, with a `.lock` file beside it. Each source needs one of its own.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    fn beside(&self, ending: &str) -> PathBuf {
        self.0.with_added_extension(ending)
    }

    fn replace(&self, change: &mut dyn FnMut(Option<&str>) -> Option<String>) -> io::Result<()> {
        let stored = if self.0.try_exists()? { Some(fs::read_to_string(&self.0)?) } else { None };
        let Some(changed) = change(stored.as_deref()) else { return Ok(()) };
        let mut draft = File::create(self.beside("new"))?;
        draft.write_all(changed.as_bytes())?;
        draft.sync_all()?;
        fs::rename(self.beside("new"), &self.0)?;
        // The new name is durable only once its folder is. Windows cannot open one.
        if cfg!(unix) {
            File::open(std::path::absolute(&self.0)?.parent().unwrap_or(Path::new("/")))?.sync_all()?;
        }
        Ok(())
    }
}

impl ReserveStore for FileStore {
    fn update(&self, change: &mut dyn FnMut(Option<&str>) -> Option<String>) -> io::Result<()> {
        let lock = File::create(self.beside("lock"))?;
        lock.lock()?;
        let outcome = self.replace(change);
        // Closing would not release it while a process that was forked meanwhile has the file open.
        outcome.and(lock.unlock())
    }
}

/// Runs `update` on the stored record, and writes that back if `update` says that it has changed.
pub(super) fn transact(store: &dyn ReserveStore, mut update: impl FnMut(&mut Device) -> Result<bool>) -> Result<()> {
    let mut outcome = Ok(());
    let written = store.update(&mut |stored| {
        let changed = read(stored).and_then(|mut device| Ok(update(&mut device)?.then_some(device)));
        let text =
            changed.and_then(|device| device.map(|device| serde_json::to_string(&device)).transpose().map_err(failed));
        outcome = text.as_ref().map(drop).map_err(Error::clone);
        text.ok().flatten()
    });
    outcome.and(written.map_err(failed))
}

fn read(stored: Option<&str>) -> Result<Device> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let Some(stored) = stored else { return Ok(Device::default()) };
    Device::check_format(serde_json::from_str::<Versioned>(stored).map_err(failed)?.format)?;
    serde_json::from_str(stored).map_err(failed)
}

fn failed(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::new(Code::StorageFailed, format!("the reserve's storage is blocked, full or damaged ({cause})"))
        .caused_by(cause)
}
