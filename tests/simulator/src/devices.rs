//! Browser profiles: a stored record, which tabs change in transactions.

use mintid::holder::{Device, Pending, Reserve};
use mintid::{Lease, Result};

use crate::clients::Address;
use crate::clock::Clock;
use crate::network::Message;
use crate::world::{World, trace};
use crate::{Bug, Event};

pub struct Profile {
    pub clock: Clock,
    /// Whether its next transaction will fail to commit.
    pub will_abort: bool,
    reserve: Reserve,
    /// As JSON, so that whatever a device does not store is lost.
    record: Option<String>,
    life: u32,
}

impl World {
    pub fn add_device(&mut self) {
        if let Some(reserve) = self.any_reserve() {
            let life = self.new_life();
            self.devices.push(Profile { clock: Clock::TRUE, will_abort: false, reserve, record: None, life });
        }
    }

    /// The browser evicts the origin's data, while its tabs live on.
    pub fn wipe_device(&mut self, index: usize) {
        self.events.note(Event::Wiped);
        (self.devices[index].record, self.devices[index].life) = (None, self.new_life());
    }

    /// Returns what `act` does, once its changes are stored.
    fn transact<T>(&mut self, index: usize, act: impl FnOnce(&mut Device, Reserve, u64) -> T) -> Option<T> {
        let profile = &mut self.devices[index];
        let stored = profile.record.as_deref().map(|record| serde_json::from_str(record).expect("a readable record"));
        let mut device = stored.unwrap_or_default();
        let outcome = act(&mut device, profile.reserve, profile.clock.read(self.now_ms));
        if std::mem::take(&mut profile.will_abort) {
            self.events.note(Event::Aborted);
            return (self.bug == Some(Bug::MintBeforeCommit)).then_some(outcome);
        }
        profile.record = Some(serde_json::to_string(&device).expect("a writable record"));
        trace!(self, "device {index} stores {}", profile.record.as_deref().unwrap_or_default());
        Some(outcome)
    }

    /// Serves a tab's request from the record, or else tops that up.
    pub fn take_slice(&mut self, index: usize, tab: Address, pending: Pending) {
        let taken = self.transact(index, |device, reserve, local_ms| {
            device.slice(&pending, local_ms).ok_or_else(|| device.top_up(reserve, Some(&pending), local_ms))
        });
        match taken {
            Some(Ok(slice)) => {
                self.events.note(Event::Slice);
                self.oracle.sliced(&slice);
                self.messages.push(Message::Answer(tab, pending, Ok(slice)));
            }
            Some(Err(top_up)) => self.send_top_up(index, top_up),
            None => {}
        }
    }

    pub fn top_up_if_due(&mut self, index: usize) {
        let top_up = self.transact(index, |device, reserve, local_ms| {
            let is_due = device.top_up_in_ms(reserve, local_ms) == Some(0);
            is_due.then(|| device.top_up(reserve, None, local_ms)).flatten()
        });
        self.send_top_up(index, top_up.flatten());
    }

    fn send_top_up(&mut self, index: usize, top_up: Option<Pending>) {
        if let Some(pending) = top_up {
            self.send(Address::Device { index, life: self.devices[index].life }, pending);
        }
    }

    pub fn receive_top_up(&mut self, index: usize, life: u32, pending: &Pending, reply: Result<Lease>) {
        if life != self.devices[index].life {
            return;
        }
        let installed = reply.and_then(|lease| {
            let install = |device: &mut Device, reserve, local_ms| device.install(reserve, pending, lease, local_ms);
            self.transact(index, install).unwrap_or(Ok(()))
        });
        if let Err(error) = installed {
            let jitter = self.rng.u8(..);
            self.transact(index, |device, _, local_ms| device.failed(&error, local_ms, jitter));
            for tab in 0..self.clients.len() {
                if self.clients[tab].device == Some(index) {
                    self.note_failure(tab, error.clone());
                }
            }
        }
    }
}
