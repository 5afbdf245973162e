use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::client::Device;
use crate::{Code, Error, Result};

/// Keeps one source's reserve. Everything on the device that opens the source must share it.
pub trait ReserveStore: Send + Sync + 'static {
    /// Passes the stored text to `change`, and stores what that returns, unless it is `None`. No other update may come
    /// in between, and this must not return until the write would survive a power cut.
    fn update(&self, change: &mut dyn FnMut(Option<&str>) -> Option<String>) -> io::Result<()>;
}

/// A reserve in a file, which threads and processes may share.
///
/// A copy would repeat its original's IDs. So the file notes when it was created, and one that was created at another
/// time, as by `cp` or a restore from a backup, counts as empty. That cannot catch a clone of a whole disk, nor a copy
/// on a file system that keeps no such time or lets it be copied, as those of macOS and Windows may.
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
        let stored = stored.filter(|text| noted_birth(text).is_none_or(|noted| Some(noted) == birth(&self.0)));
        let Some(changed) = change(stored.as_deref()) else { return Ok(()) };
        let draft = self.beside("new");
        File::create(&draft)?;
        let born = birth(&draft);
        self.write(&noting_birth(&changed, born))?;
        // On Windows, a file can take over the time of the one that it replaces.
        if birth(&self.0) == born { Ok(()) } else { self.write(&changed) }
    }

    fn write(&self, text: &str) -> io::Result<()> {
        let mut draft = File::create(self.beside("new"))?;
        draft.write_all(text.as_bytes())?;
        draft.sync_all()?;
        fs::rename(self.beside("new"), &self.0)?;
        // The new name is durable only once its folder is. Windows cannot open one.
        if cfg!(unix) {
            File::open(std::path::absolute(&self.0)?.parent().unwrap_or(Path::new("/")))?.sync_all()?;
        }
        Ok(())
    }
}

/// The key under which a record notes when its file was created, in Unix nanoseconds.
const BIRTH: &str = "fileCreated";

fn birth(path: &Path) -> Option<u64> {
    path.metadata().ok()?.created().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos().try_into().ok()
}

fn noted_birth(text: &str) -> Option<u64> {
    serde_json::from_str::<Value>(text).ok()?[BIRTH].as_u64()
}

fn noting_birth(text: &str, birth: Option<u64>) -> String {
    let Ok(mut record) = serde_json::from_str::<Map<_, _>>(text) else { return text.into() };
    record.insert(BIRTH.into(), birth.into());
    Value::from(record).to_string()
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
