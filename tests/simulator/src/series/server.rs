//! The stripes of a series, behind a network that loses, delays and repeats messages.

use std::cell::RefCell;

use fastrand::Rng;
use mintid::{Code, Error, Result};
use mintid_ledger::{Command, Ledger, Link, Reply};

use crate::disk::{Counters, Disk};
use crate::scenario::one_in;
use crate::{Event, Events};

pub struct Server {
    pub rng: Rng,
    pub stripes: Vec<Ledger<Disk>>,
    pub clock_ms: u64,
    /// One call in this many meets each fault. `None` when the network is sound.
    pub odds: Option<u32>,
    /// Copies of messages that are still on their way.
    pub stragglers: Vec<(u32, Command)>,
    pub events: Events,
    pub is_traced: bool,
}

pub struct Network(pub RefCell<Server>);

impl Link for Network {
    async fn call(&self, stripe: u32, command: Command) -> Result<Reply> {
        let server = &mut *self.0.borrow_mut();
        // A restore asks every stripe that there can be.
        if stripe as usize >= server.stripes.len() {
            return Ok(Reply::Stale);
        }
        let lost = Err(Error::new(Code::Unavailable, "no answer"));
        if server.strikes() {
            server.stragglers.push((stripe, command.clone()));
        }
        if server.strikes() {
            return lost;
        }
        let reply = server.handle(stripe, command);
        if server.strikes() { lost } else { reply }
    }
}

pub fn new_stripe(counters: Option<Counters>) -> Ledger<Disk> {
    Ledger::new(Disk { counters, ..Disk::default() })
}

impl Server {
    fn strikes(&mut self) -> bool {
        self.odds.is_some_and(|odds| one_in(&mut self.rng, odds))
    }

    pub fn handle(&mut self, index: u32, command: Command) -> Result<Reply> {
        let fuse = self.strikes().then(|| self.rng.u32(..6));
        let stripe = &mut self.stripes[index as usize];
        stripe.store().fuse = fuse;
        let reply = stripe.handle(index, command.clone(), self.clock_ms);
        if self.is_traced {
            println!("series stripe {index} at {}: {command:?} -> {reply:?}", self.clock_ms);
        }
        if stripe.store().crash.take().is_some() {
            self.events.note(Event::SeriesCrash);
        }
        reply
    }

    pub fn release_straggler(&mut self) {
        if let Some(index) = self.rng.choice(0..self.stragglers.len()) {
            let (stripe, command) = self.stragglers.swap_remove(index);
            _ = self.handle(stripe, command);
        }
    }
}
