//! Everything in one run, and the choice of each step.

use std::rc::Rc;

use fastrand::Rng;
use mintid::client::Goal;
use mintid_ledger::{Kind, Route};

use crate::bugs::Reports;
use crate::clients::Client;
use crate::devices::Profile;
use crate::journal::Bucket;
use crate::network::{Message, Shared};
use crate::operator::Order;
use crate::oracle::Oracle;
use crate::recovery::Operator;
use crate::scenario::{self, DAY_MS, START_MS, any_span_ms, one_in, pick};
use crate::series::Documents;
use crate::server::{Server, Storage};
use crate::tasks::Task;
use crate::{Bug, Event, Events, Options, Outcome};

macro_rules! trace {
    ($world:expr, $($message:tt)*) => {
        if $world.is_traced {
            println!("{} {}", $world.now_ms, format_args!($($message)*));
        }
    };
}
pub(crate) use trace;

/// Something that can happen, and its weight.
type Step = (fn(&mut World), u32);

const WORK: [Step; 10] = [
    (|world| world.on_client(World::any_call), 40),
    (|world| world.on_client(World::call_sync), 20),
    (|world| world.on_client(World::crowd), 2),
    (World::deliver_some, 80),
    (World::deliver_all, 8),
    (World::release_straggler, 8),
    (World::pass_time, 24),
    (World::draw, 8),
    (World::back_up, 1),
    (World::run_remedy, 6),
];

/// Each seed leaves about half of these out, because a fault that is always there hides others.
const FAULTS: [Step; 23] = [
    (World::lose_message, 5),
    (World::delay_message, 5),
    (World::repeat_message, 4),
    (World::light_fuse, 7),
    (|world| world.on_client(World::cancel_call), 4),
    (World::cancel_task, 2),
    (|world| world.on_client(World::crash_client), 3),
    (|world| world.on_client(World::pause_client), 1),
    (|world| world.on_client(World::disturb_client_clock), 3),
    (World::disturb_stripe_clock, 1),
    (|world| world.on_device(|world, index| world.devices[index].will_abort = true), 2),
    (|world| world.on_device(World::wipe_device), 1),
    (|world| world.now_ms += any_span_ms(&mut world.rng), 1),
    (World::give_order, 3),
    (World::give_order, 3),
    (World::switch_source, 1),
    (World::cut_journal_off, 1),
    (World::cut_region_off, 2),
    (World::evict_stripe, 2),
    (World::lose_stripe, 1),
    (World::restart_server, 1),
    (World::replace_server, 3),
    (World::make_mistake, 3),
];

pub struct World {
    pub rng: Rng,
    /// The true time, which nobody in the world can read.
    pub now_ms: u64,
    /// As the operator last meant it.
    pub kind: Kind,
    /// The server that clients and the operator use.
    pub server: Rc<Server>,
    /// One that still runs on the same journal.
    pub rival: Option<Rc<Server>>,
    pub outage_until_step: u64,
    /// A stripe that nothing reaches, and until which step.
    pub cut_off_region: Option<(u32, u64)>,
    /// What each of the Worker's isolates knows of the way to the source.
    pub routes: [Rc<Route>; 3],
    pub shared: Rc<Shared>,
    pub tasks: Vec<Task>,
    pub documents: Documents,
    pub clients: Vec<Client>,
    pub devices: Vec<Profile>,
    pub operator: Operator,
    pub messages: Vec<Message>,
    /// Messages that are held back for long.
    pub stragglers: Vec<Message>,
    /// Whether something on the way now and then answers a client with its latest reply again.
    pub replays: bool,
    pub oracle: Oracle,
    pub events: Events,
    pub bug: Option<Bug>,
    pub reports: Reports,
    pub is_healed: bool,
    pub is_traced: bool,
    lives: u32,
}

impl World {
    pub fn new(seed: u64, options: Options) -> Self {
        let mut rng = Rng::with_seed(seed);
        let kind = scenario::kind(&mut rng);
        let shared = Rc::new(Shared { bug: options.bug, hedges: one_in(&mut rng, 3).into(), ..Shared::default() });
        Self {
            now_ms: START_MS,
            server: Server::new(&shared, Storage::default(), (!one_in(&mut rng, 4)).then(Bucket::default), None),
            rival: None,
            outage_until_step: 0,
            cut_off_region: None,
            routes: ["", "EU", "AS"].map(|continent| Route::new(None, continent).into()),
            shared,
            tasks: Vec::new(),
            documents: Documents::default(),
            clients: Vec::new(),
            devices: Vec::new(),
            operator: Operator::default(),
            messages: Vec::new(),
            stragglers: Vec::new(),
            replays: one_in(&mut rng, 4),
            oracle: Oracle::new(kind.clone()),
            events: Events::default(),
            bug: options.bug,
            reports: Reports::default(),
            is_healed: false,
            is_traced: options.trace,
            lives: 0,
            kind,
            rng,
        }
    }

    pub fn run(mut self) -> Outcome {
        // A new source's layout has to last a year.
        self.now_ms -= if self.may_expire() { 400 * DAY_MS } else { 0 };
        self.insist(Order::Define(self.kind.clone()));
        self.now_ms = START_MS;
        self.at_once(self.server.clone().sweep()).expect("a first sweep");
        self.write_backup_file(false).expect("a first backup");
        self.events = Events::default();
        self.events.note(Event::Seed);
        if !matches!(self.kind, Kind::Series(_)) {
            (0..self.rng.u8(..=2)).for_each(|_| self.add_device());
            (0..self.rng.u8(2..=7)).for_each(|_| self.add_client());
        }

        let faults = FAULTS.map(|(step, weight)| (step, weight * pick(&mut self.rng, &[0, 0, 1, 3])));
        let weighted = WORK.iter().chain(&faults).flat_map(|(step, weight)| (0..*weight).map(move |_| *step));
        let steps: Vec<_> = weighted.collect();
        let length = if one_in(&mut self.rng, 20) { 300..1_000 } else { 40..240 };
        for _ in 0..self.rng.u32(length) {
            self.events.note(Event::Step);
            pick(&mut self.rng, &steps)(&mut self);
            self.fire_timers();
        }
        self.heal();
        Outcome { events: self.events, violations: self.oracle.violations }
    }

    pub fn is_sequence(&self) -> bool {
        matches!(self.kind, Kind::Sequence(_))
    }

    pub fn may_expire(&self) -> bool {
        matches!(&self.kind, Kind::Snowflake(source) if source.layout.end_ms() < 2 * START_MS)
    }

    /// An isolate's way to the source. Now and then the isolate is a new one.
    pub fn any_route(&mut self) -> Rc<Route> {
        let index = self.rng.usize(..self.routes.len());
        if !self.is_healed && one_in(&mut self.rng, 10) {
            self.routes[index] = Route::new(None, pick(&mut self.rng, &["", "EU", "AS"])).into();
        }
        self.routes[index].clone()
    }

    /// A number that no other life of a client or a device has.
    pub fn new_life(&mut self) -> u32 {
        self.lives += 1;
        self.lives
    }

    fn on_client(&mut self, act: fn(&mut Self, usize)) {
        match self.rng.choice(0..self.clients.len()) {
            Some(index) if self.is_awake(index) => act(self, index),
            // A series has no holders, and only callers who draw on it directly.
            None if one_in(&mut self.rng, 8) => self.draw(),
            _ => {}
        }
    }

    fn on_device(&mut self, act: fn(&mut Self, usize)) {
        if let Some(index) = self.rng.choice(0..self.devices.len()) {
            act(self, index);
        }
    }

    fn any_call(&mut self, index: usize) {
        let goal = match self.rng.u8(..20) {
            0 => Goal::Open,
            1 => Goal::Stock,
            2..11 => Goal::Ids(1),
            _ => Goal::Ids(self.rng.u64(2..=if self.is_sequence() { 10 } else { 40 })),
        };
        let timeout_ms = pick(&mut self.rng, &[0, 50, 500, 10_000, 10_000, 10_000, 60_000]);
        self.call(index, goal, timeout_ms);
    }

    fn crowd(&mut self, index: usize) {
        self.events.note(Event::Crowd);
        (0..self.rng.u8(3..20)).for_each(|_| self.any_call(index));
    }

    fn crash_client(&mut self, index: usize) {
        self.events.note(Event::HolderCrash);
        self.restart_client(index);
    }

    fn pass_time(&mut self) {
        let most_ms = pick(&mut self.rng, &[2, 20, 200, 200, 2_000, 2_000, 20_000]);
        self.now_ms += self.rng.u64(1..=most_ms);
    }
}
