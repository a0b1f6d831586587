//! When a detector uses a GPU, and what happens when one fails.

use std::thread::JoinHandle;
use std::time::Duration;

use super::gpu::{Context, Gpu};
use super::race::Race;
use super::{Backend, Options};
use crate::{Error, Model, Result};

enum State {
    /// `auto` has not asked for a GPU yet.
    Idle,
    Opening(JoinHandle<Result<Option<Gpu>>>),
    Open(Box<Gpu>),
    /// There is none, or it failed.
    Gone,
}

pub(super) struct Device {
    state: State,
    /// Only under `auto`.
    race: Option<Race>,
}

fn open(model: &Model, options: &Options, context: Context) -> Result<Gpu> {
    Gpu::new(context, &model.0, options.memory_budget, options.profile)
}

fn context(options: &Options) -> Result<Context> {
    match options.device.clone() {
        Some((device, queue)) => Ok(Context::on(device, queue)),
        None => Context::open(options.adapter.as_deref(), options.backend == Backend::Gpu),
    }
}

impl Device {
    pub fn new(model: &Model, options: &Options) -> Result<Self> {
        let chosen = options.adapter.is_some() || options.device.is_some();
        let state = match options.backend {
            Backend::Cpu => State::Gone,
            Backend::Auto if !chosen => State::Idle,
            Backend::Auto | Backend::Gpu => State::Open(open(model, options, context(options)?)?.into()),
        };
        Ok(Self { state, race: (options.backend == Backend::Auto).then_some(Race::START) })
    }

    /// The GPU, if the next frame should run on it. `needed` says that only a GPU can read the frame.
    pub fn choose(&mut self, model: &Model, options: &Options, needed: bool) -> Result<Option<&mut Gpu>> {
        if !needed && self.race.as_ref().is_some_and(|race| !race.wants_gpu()) {
            return Ok(None);
        }
        self.state = match std::mem::replace(&mut self.state, State::Gone) {
            State::Idle => {
                let (model, options) = (model.clone(), options.clone());
                let start = move || context(&options).ok().map(|context| open(&model, &options, context)).transpose();
                State::Opening(std::thread::spawn(start))
            }
            State::Opening(thread) if thread.is_finished() => {
                let gpu = thread.join().map_err(|_| Error::Gpu("its driver failed to start".into()))??;
                gpu.map_or(State::Gone, |gpu| State::Open(gpu.into()))
            }
            state => state,
        };
        match &mut self.state {
            State::Open(gpu) => Ok(Some(gpu)),
            _ if needed || options.backend == Backend::Gpu => {
                Err(Error::Gpu("this detector has no working device".into()))
            }
            _ => Ok(None),
        }
    }

    pub fn record(&mut self, on_gpu: bool, time: Duration, pixels: u64) {
        self.race.iter_mut().for_each(|race| race.record(on_gpu, time, pixels));
    }

    pub fn give_up(&mut self) {
        self.state = State::Gone;
    }
}

impl Drop for Device {
    /// A process that exits while a driver loads may crash.
    fn drop(&mut self) {
        if let State::Opening(thread) = std::mem::replace(&mut self.state, State::Gone) {
            drop(thread.join());
        }
    }
}
