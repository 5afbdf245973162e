//! Messages in flight, and the Worker's requests that wait for them.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use mintid::client::{self, Failure, Key};
use mintid::{Code, Error, Lease, Result};
use mintid_ledger::{Command, Ledger, Link, MemoryStore, Reply, SourceHandle};

use crate::Event;
use crate::clients::Address;
use crate::operator::Order;
use crate::scenario::{MOST_STRIPES, START_MS, one_in};
use crate::world::World;

/// Where a caller looks for its reply. The first to arrive counts.
type Slot = Rc<RefCell<Option<Result<Reply>>>>;

#[derive(Clone)]
pub enum Message {
    /// From the Worker to a stripe.
    Command(u32, Command, Slot),
    /// From a stripe to the Worker.
    Reply(Result<Reply>, Slot),
    /// From the Worker to a client.
    Answer(Address, client::Request, std::result::Result<Lease, Failure>),
    /// From a tab to its device's store.
    Transaction(Address, Key),
    /// From the store to the tab.
    Committed(Address, Key, Result<()>),
}

/// What a request of the Worker's comes to.
pub enum Done {
    /// With the number of IDs that the client's callers had asked for.
    Lease(Address, client::Request, u64, Result<Lease>),
    Order(Order, Result<()>),
}

/// One request's way to the stripes.
#[derive(Clone, Default)]
pub struct Wire {
    outbox: Rc<RefCell<Vec<Message>>>,
    /// What it would mean if the request ended here.
    cut: Rc<Cell<Option<Event>>>,
}

impl Link for Wire {
    async fn call(&self, stripe: u32, command: Command) -> Result<Reply> {
        // A fence calls on all 64. Those that no scenario opens answer at once, or few fences would ever finish.
        if stripe >= MOST_STRIPES {
            return Ledger::new(MemoryStore::default()).handle(stripe, command, START_MS);
        }
        self.cut.set(match command {
            Command::Follow { seal_by_force: Some(_), .. } => Some(Event::CutWhileSealing),
            Command::Restripe { .. } => Some(Event::CutWhileSwitching),
            Command::Follow { .. } | Command::Confirm { .. } => self.cut.get().and(Some(Event::CutWhileOpening)),
            _ => None,
        });
        let slot = Slot::default();
        self.outbox.borrow_mut().push(Message::Command(stripe, command, slot.clone()));
        poll_fn(|_| slot.take().map_or(Poll::Pending, Poll::Ready)).await
    }
}

/// A request that the Worker is serving.
pub struct Request {
    wire: Wire,
    work: Pin<Box<dyn Future<Output = Done>>>,
}

fn timed_out<T>() -> Result<T> {
    Err(Error::new(Code::Unavailable, "no answer came"))
}

impl World {
    /// Has the Worker start on a request.
    pub fn start(&mut self, work: impl AsyncFnOnce(SourceHandle<Wire>) -> Done + 'static) {
        let wire = Wire::default();
        self.requests.push(Request { work: Box::pin(work(SourceHandle(wire.clone()))), wire });
        self.poll_requests();
    }

    fn poll_requests(&mut self) {
        for mut request in std::mem::take(&mut self.requests) {
            let polled = request.work.as_mut().poll(&mut Context::from_waker(Waker::noop()));
            self.messages.append(&mut request.wire.outbox.borrow_mut());
            match polled {
                Poll::Pending => self.requests.push(request),
                Poll::Ready(Done::Lease(to, request, asked, reply)) => {
                    reply.iter().for_each(|lease| self.oracle.leased_for(asked, lease));
                    self.messages.push(Message::Answer(to, request, reply.map_err(Failure::from)));
                }
                Poll::Ready(Done::Order(order, Ok(()))) => self.carried_out(&order),
                Poll::Ready(Done::Order(_, Err(_))) => self.cut_off(&request),
            }
        }
    }

    fn cut_off(&mut self, request: &Request) {
        request.wire.cut.get().into_iter().for_each(|event| self.events.note(event));
    }

    /// Ends a request where it stands. What it has sent is still on its way.
    pub fn crash_worker(&mut self) {
        if !self.requests.is_empty() {
            let request = self.requests.remove(self.rng.usize(..self.requests.len()));
            self.cut_off(&request);
        }
    }

    fn deliver(&mut self, message: Message) {
        match message {
            Message::Command(stripe, command, slot) => {
                let reply = self.handle(stripe, &command);
                self.messages.push(Message::Reply(reply, slot));
            }
            Message::Reply(reply, slot) => {
                slot.borrow_mut().get_or_insert(reply);
                self.poll_requests();
            }
            Message::Answer(to, request, reply) => self.receive(to, request, reply),
            Message::Transaction(tab, key) => self.transact(tab, key),
            Message::Committed(tab, key, outcome) => self.committed(tab, key, outcome),
        }
    }

    fn any_message(&mut self) -> Option<Message> {
        let index = self.rng.choice(0..self.messages.len())?;
        Some(self.messages.remove(index))
    }

    /// Whoever waits for `message` gives up.
    fn time_out(&mut self, message: &Message) {
        match message {
            Message::Command(.., slot) | Message::Reply(_, slot) => {
                self.deliver(Message::Reply(timed_out(), slot.clone()))
            }
            Message::Answer(to, request, _) if self.rng.bool() => {
                self.receive(*to, *request, Err(Failure::unreachable("no answer came".into())))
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
            let message = self.messages.remove(index);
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
        self.events.note(Event::Lost);
        self.time_out(&message);
    }

    /// Holds a message back for so long that its caller gives up.
    pub fn delay_message(&mut self) {
        let Some(message) = self.any_message() else { return };
        self.events.note(Event::Late);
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

    /// Stops the Worker, as a pause does. Replies that have left it are still on their way.
    pub fn stop_worker(&mut self) {
        self.requests.clear();
        for queue in [&mut self.messages, &mut self.stragglers] {
            queue.retain(|message| !matches!(message, Message::Command(..) | Message::Reply(..)));
        }
    }

    /// Runs an operation to its end with no fault, and leaves every other message where it is.
    pub fn at_once<T>(&mut self, work: impl AsyncFnOnce(SourceHandle<Wire>) -> T) -> T {
        let wire = Wire::default();
        let mut work = std::pin::pin!(work(SourceHandle(wire.clone())));
        loop {
            if let Poll::Ready(outcome) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                return outcome;
            }
            for message in wire.outbox.take() {
                if let Message::Command(stripe, command, slot) = message {
                    slot.replace(Some(self.handle(stripe, &command)));
                }
            }
        }
    }
}
