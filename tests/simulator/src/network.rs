//! Messages in flight.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures_channel::oneshot;
use mintid::client::{self, Failure, Key};
use mintid::{Code, Error, Lease, Result};
use mintid_ledger::journal::Object;
use mintid_ledger::{Command, Reply};

use crate::clients::Address;
use crate::journal::{Access, Bucket};
use crate::scenario::one_in;
use crate::server::Server;
use crate::world::World;
use crate::{Bug, Event};

/// Where a reply goes. The first to arrive counts.
pub type Slot = Rc<Cell<Option<oneshot::Sender<Result<Payload>>>>>;

#[derive(Clone)]
pub enum Message {
    /// From the Worker to a stripe.
    Command(Rc<Server>, u32, Box<Command>, Slot),
    /// From a stripe or a catalog to the journal.
    Journal(Bucket, Access, Slot),
    /// The answer to either.
    Reply(Result<Payload>, Slot),
    /// From the Worker to a client.
    Answer(Address, client::Request, std::result::Result<Lease, Failure>),
    /// From a tab to its device's store.
    Transaction(Address, Key),
    /// From the store to the tab.
    Committed(Address, Key, Result<()>),
}

#[derive(Clone, Debug)]
pub enum Payload {
    Reply(Box<Reply>),
    Object(Option<Object>),
    Version(Option<String>),
    Names(Vec<String>),
}

/// What a task can reach of the world.
#[derive(Default)]
pub struct Shared {
    pub now_ms: Cell<u64>,
    /// The highest that a server's clock has read.
    pub latest_clock_ms: Cell<u64>,
    pub outbox: RefCell<Vec<Message>>,
    pub bug: Option<Bug>,
    pub names: Cell<u64>,
    /// Whether the Worker asks another stripe while it waits for one.
    pub hedges: Cell<bool>,
}

impl Shared {
    /// Text that nothing else has.
    pub fn new_name(&self) -> String {
        self.names.replace(self.names.get() + 1).to_string()
    }

    /// Sends a message, and gives the wait for its reply.
    pub fn send<M: FnOnce(Slot) -> Message>(&self, message: M) -> impl Future<Output = Result<Payload>> + use<M> {
        let (sender, reply) = oneshot::channel();
        self.outbox.borrow_mut().push(message(Rc::new(Some(sender).into())));
        async { reply.await.unwrap_or_else(|_| no_answer()) }
    }
}

pub fn no_answer<T>() -> Result<T> {
    Err(Error::new(Code::Unavailable, "no answer came"))
}

impl World {
    fn deliver(&mut self, message: Message) {
        match message {
            Message::Command(server, stripe, command, slot) => self.call_stripe(server, stripe, *command, slot),
            Message::Journal(bucket, access, slot) => {
                let reply = self.access_journal(&bucket, access);
                self.messages.push(Message::Reply(reply, slot));
            }
            Message::Reply(reply, slot) => {
                slot.take().map(|sender| sender.send(reply));
                self.run_tasks();
            }
            Message::Answer(to, request, reply) => self.receive(to, request, reply),
            Message::Transaction(tab, key) => self.transact(tab, key),
            Message::Committed(tab, key, outcome) => self.committed(tab, key, outcome),
        }
    }

    fn any_message(&mut self) -> Option<Message> {
        let index = self.rng.choice(0..self.messages.len())?;
        Some(self.messages.swap_remove(index))
    }

    /// Whoever waits for `message` gives up.
    fn time_out(&mut self, message: &Message) {
        match message {
            Message::Command(.., slot) | Message::Journal(.., slot) | Message::Reply(_, slot) => {
                self.deliver(Message::Reply(no_answer(), slot.clone()))
            }
            Message::Answer(to, request, _) if self.rng.bool() => {
                self.receive(*to, request.clone(), Err(Failure::unreachable("no answer came".into())))
            }
            // The host hears nothing at all, and only the minter's own timers are left.
            Message::Answer(..) => {}
            Message::Transaction(..) | Message::Committed(..) => self.events.note(Event::StoreHung),
        }
    }

    /// Delivers a few messages, in any order.
    pub fn deliver_some(&mut self) {
        for _ in 0..self.rng.u8(1..6) {
            let Some(index) = self.rng.choice(0..self.messages.len()) else { return };
            if index > 0 {
                self.events.note(Event::Reordered);
            }
            let message = self.messages.swap_remove(index);
            self.deliver(message);
        }
    }

    /// Delivers everything, and all that follows from it.
    pub fn deliver_all(&mut self) {
        while let Some(message) = self.any_message() {
            self.deliver(message);
        }
    }

    pub fn lose_message(&mut self) {
        let Some(message) = self.any_message() else { return };
        self.events.note(match message {
            Message::Journal(_, Access::Put { .. }, _) => Event::WriteLost,
            Message::Reply(Ok(Payload::Version(Some(_))), _) => Event::WriteUnanswered,
            _ => Event::Lost,
        });
        self.time_out(&message);
    }

    /// Holds a message back for so long that its caller gives up.
    pub fn delay_message(&mut self) {
        let Some(message) = self.any_message() else { return };
        let is_write = matches!(message, Message::Journal(_, Access::Put { .. }, _));
        self.events.note(if is_write { Event::WriteLate } else { Event::Late });
        self.time_out(&message);
        self.stragglers.push(message);
    }

    pub fn repeat_message(&mut self) {
        let Some(message) = self.any_message() else { return };
        if !matches!(message, Message::Transaction(..) | Message::Committed(..)) {
            self.events.note(Event::Repeated);
            let queue = if one_in(&mut self.rng, 2) { &mut self.stragglers } else { &mut self.messages };
            queue.push(message.clone());
        }
        self.messages.push(message);
    }

    pub fn release_straggler(&mut self) {
        if let Some(index) = self.rng.choice(0..self.stragglers.len()) {
            self.messages.push(self.stragglers.remove(index));
        }
    }
}
