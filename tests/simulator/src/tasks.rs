//! The work that servers have under way: requests, a stripe's calls, and what it does in the background.

use std::cell::Cell;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Wake, Waker};

use futures_util::FutureExt;
use mintid::Result;

use crate::network::no_answer;
use crate::server::Server;
use crate::world::World;

/// What follows a task. It is told whether that was cut off.
type Sequel = Box<dyn FnOnce(&mut World, bool)>;

pub struct Task {
    pub server: Rc<Server>,
    /// The stripe that it runs in, or else it is the Worker's.
    pub stripe: Option<u32>,
    work: Pin<Box<dyn Future<Output = ()>>>,
    sequel: Sequel,
    woken: Arc<Woken>,
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl World {
    /// Starts a task. `then` gets an error if it is cut off.
    pub fn spawn<T: 'static>(
        &mut self,
        server: &Rc<Server>,
        stripe: Option<u32>,
        work: impl Future<Output = Result<T>> + 'static,
        then: impl FnOnce(&mut Self, Result<T>) + 'static,
    ) {
        let outcome = Rc::new(Cell::new(None));
        let sink = outcome.clone();
        self.tasks.push(Task {
            server: server.clone(),
            stripe,
            work: Box::pin(work.map(move |outcome| sink.set(Some(outcome)))),
            sequel: Box::new(move |world, is_cut| {
                then(world, outcome.take().filter(|_| !is_cut).unwrap_or_else(no_answer))
            }),
            woken: Arc::new(Woken(true.into())),
        });
        self.run_tasks();
    }

    /// Runs each task until it waits.
    pub fn run_tasks(&mut self) {
        self.shared.now_ms.set(self.now_ms);
        while let Some(index) = self.tasks.iter().position(|task| task.woken.0.load(Ordering::Relaxed)) {
            let task = &mut self.tasks[index];
            task.woken.0.store(false, Ordering::Relaxed);
            let polled = task.work.as_mut().poll(&mut Context::from_waker(&Waker::from(task.woken.clone())));
            let server = task.server.clone();
            if let Some((stripe, crash)) =
                task.stripe.and_then(|stripe| Some((stripe, server.object(stripe).store().crash?)))
            {
                self.events.note(crash);
                self.shared.outbox.take();
                self.restart_stripe(&server, stripe, None);
                continue;
            }
            self.messages.append(&mut self.shared.outbox.borrow_mut());
            if polled.is_ready() {
                (self.tasks.remove(index).sequel)(self, false);
            }
        }
    }

    /// Ends tasks where they stand. What they have sent is still on its way.
    pub fn cut_off(&mut self, mut is_doomed: impl FnMut(&Task) -> bool) {
        self.shared.now_ms.set(self.now_ms);
        let doomed: Vec<_> = self.tasks.extract_if(.., |task| is_doomed(task)).map(|task| task.sequel).collect();
        doomed.into_iter().for_each(|sequel| sequel(self, true));
        self.run_tasks();
    }

    /// Ends one request, or one call of a stripe, while the others go on.
    pub fn cancel_task(&mut self) {
        if let Some(doomed) = self.rng.choice(&self.tasks).map(|task| task.woken.clone()) {
            self.cut_off(|task| Arc::ptr_eq(&task.woken, &doomed));
        }
    }

    /// Runs a request to its end, with all else that is under way. Only what is held back for long stays behind.
    pub fn at_once<T: 'static>(&mut self, work: impl Future<Output = Result<T>> + 'static) -> Result<T> {
        let outcome = Rc::new(Cell::new(None));
        let sink = outcome.clone();
        self.spawn(&self.server.clone(), None, work, move |_, outcome| sink.set(Some(outcome)));
        self.deliver_all();
        outcome.take().expect("nothing waits once every message is delivered")
    }
}
