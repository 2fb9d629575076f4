//! Instances that are made before their calls arrive, and taken apart after them, on another thread.
//!
//! An interpreter takes far longer to start than to answer a small call. While such a skill is called
//! often, this does that work on a second core. Each instance still serves one call. It starts with
//! no files and no network, and is used only if it asked for nothing that depends on the call.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use skillcell_core::Context;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use wasmtime::Store;

use crate::guest::{Guest, Outlook};
use crate::wit::{Skill, SkillPre};

/// How many instances may be on order or waiting for a call, and how many for their end.
const COMING: u32 = 4;
const GOING: u32 = 2;
/// The pool has these beyond those of calls, so that no call waits for a spare's slot.
pub(crate) const SLOTS: u32 = COMING + GOING;

/// A quicker start costs less than waking a thread and moving its memory between cores.
const COSTLY_MICROS: u32 = 60;
/// A skill that was called this recently is likely to be called again. Spares last as long.
const SOON: Duration = Duration::from_secs(1);

/// Starts the instances of one skill, and learns whether spares are of use to it.
pub(crate) struct Starter {
    pub linked: SkillPre<Guest>,
    /// Its quickest start so far, or zero if it can have no spares.
    micros: AtomicU32,
    last_call: Mutex<Option<Instant>>,
}

impl Starter {
    pub(crate) fn new(linked: SkillPre<Guest>, slots: u32) -> Arc<Self> {
        let micros = if slots == 1 { u32::MAX } else { 0 };
        Arc::new(Self { linked, micros: micros.into(), last_call: Mutex::default() })
    }

    pub(crate) async fn start(&self, store: &mut Store<Guest>) -> wasmtime::Result<Skill> {
        let began = self.is_costly().then(Instant::now);
        let skill = self.linked.instantiate_async(store).await?;
        if let Some(began) = began {
            self.micros.fetch_min(began.elapsed().as_micros() as u32, Relaxed);
        }
        Ok(skill)
    }

    /// Notes a call, and says whether to have a spare for the next.
    pub(crate) fn wants_spares(&self) -> bool {
        let is_frequent = || {
            let last = self.last_call.lock().replace(Instant::now());
            last.is_some_and(|last| last.elapsed() < SOON)
        };
        self.is_costly() && is_frequent()
    }

    fn is_costly(&self) -> bool {
        self.micros.load(Relaxed) >= COSTLY_MICROS
    }
}

pub(crate) struct Spares {
    state: Arc<Mutex<State>>,
    coming: Arc<Semaphore>,
    going: Arc<Semaphore>,
}

#[derive(Default)]
struct State {
    ready: Vec<Spare>,
    /// The thread leaves when it has had nothing to do for a while.
    jobs: Option<mpsc::UnboundedSender<Job>>,
}

struct Spare {
    store: Store<Guest>,
    skill: Skill,
    made: Instant,
    order: Order,
}

struct Order {
    starter: Arc<Starter>,
    outlook: Outlook,
    _slot: OwnedSemaphorePermit,
}

enum Job {
    Make(Order),
    End(Store<Guest>, OwnedSemaphorePermit),
}

impl Spares {
    pub(crate) fn new() -> Self {
        let [coming, going] = [COMING, GOING].map(|count| Semaphore::new(count as usize).into());
        Self { state: Arc::default(), coming, going }
    }

    /// A spare that started with this outlook, if one is ready. Either way, another is ordered.
    pub(crate) fn take(
        &self,
        starter: &Arc<Starter>,
        outlook: Outlook,
    ) -> Option<(Store<Guest>, Skill)> {
        let mut state = self.state.lock();
        let fits = |Spare { order, .. }: &mut Spare| {
            Arc::ptr_eq(&order.starter, starter) && order.outlook == outlook
        };
        let spare = state.ready.extract_if(.., fits).next();
        drop(state);
        let spare = spare.map(|Spare { store, skill, .. }| (store, skill));
        if let Ok(_slot) = self.coming.clone().try_acquire_owned() {
            self.send(Job::Make(Order { starter: starter.clone(), outlook, _slot }));
        }
        spare
    }

    /// Gives the host's side of an instance that has served its call, and has the rest dropped.
    pub(crate) fn retire(&self, mut store: Store<Guest>) -> Guest {
        let Ok(slot) = self.going.clone().try_acquire_owned() else { return store.into_data() };
        let guest = std::mem::take(store.data_mut());
        self.send(Job::End(store, slot));
        guest
    }

    /// If there can be no thread, the job is dropped here, which is as good as doing it.
    fn send(&self, job: Job) {
        let mut state = self.state.lock();
        let jobs = state.jobs.get_or_insert_with(|| {
            let ((jobs, queue), state) = (mpsc::unbounded_channel(), Arc::downgrade(&self.state));
            // The caller's runtime may have one thread, and may end before this does.
            let _ = std::thread::Builder::new().name("spares".into()).spawn(move || {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
                runtime.map(|runtime| runtime.block_on(work(queue, state)))
            });
            jobs
        });
        let _ = jobs.send(job);
    }
}

async fn work(mut queue: mpsc::UnboundedReceiver<Job>, state: Weak<Mutex<State>>) {
    while let Ok(Some(job)) = tokio::time::timeout(SOON, queue.recv()).await {
        let spare = match job {
            Job::Make(order) => make(order).await,
            Job::End(store, slot) => {
                drop((store, slot));
                None
            }
        };
        let Some(state) = state.upgrade() else { return };
        let ready = &mut state.lock().ready;
        // Spares that nobody takes would otherwise hold every slot.
        ready.retain(|spare| spare.made.elapsed() < SOON);
        ready.extend(spare);
    }
    drop(state.upgrade().map(|state| std::mem::take(&mut *state.lock())));
}

async fn make(order: Order) -> Option<Spare> {
    let (starter, cx) = (&order.starter, Context::new().within(SOON));
    if !starter.is_costly() {
        return None;
    }
    let mut store = Guest::ahead(order.outlook.clone()).into_store(starter.linked.engine());
    let start = async |store: &mut _| starter.start(store).await;
    match Guest::guarded(&mut store, &cx, start).await {
        Ok(skill) if store.data().is_untouched() => {
            Some(Spare { store, skill, made: Instant::now(), order })
        }
        _ => {
            starter.micros.store(0, Relaxed);
            None
        }
    }
}

#[cfg(test)]
mod tests;
