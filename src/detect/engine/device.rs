//! When a detector has a GPU: opening one, in the background under `auto`, and giving it up.

use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use super::selector::{Choice, Selector};
use crate::detect::gpu::{Context, Gpu};
use crate::{Backend, Error, Model, Options, Result};

enum State {
    /// `auto` has not asked for a GPU yet.
    Idle,
    Opening(JoinHandle<Result<Option<Gpu>>>),
    Open(Box<Gpu>),
    /// There is none, or `auto` has given it up.
    Gone,
}

/// Says where a detector would run a frame. Clones follow the same detector, even while it is busy.
#[derive(Clone)]
pub(in crate::detect) struct SharedSelector {
    backend: Backend,
    selector: Arc<Mutex<Selector>>,
}

impl SharedSelector {
    pub fn choose(&self, size: [u32; 2]) -> Choice {
        match self.backend {
            Backend::Cpu => Choice::Cpu,
            Backend::Gpu => Choice::Gpu(f64::INFINITY),
            Backend::Auto => self.with(|selector| selector.choose(size)),
        }
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut Selector) -> T) -> T {
        work(&mut self.selector.lock().expect("nothing panics while it holds the selector"))
    }
}

pub(in crate::detect) struct Device {
    state: State,
    pub selector: SharedSelector,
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
            Backend::Auto | Backend::Gpu => State::Open(Gpu::new(context(options)?, model, options)?.into()),
        };
        Ok(Self { state, selector: SharedSelector { backend: options.backend, selector: Arc::default() } })
    }

    /// Starts to open a GPU, or takes one that has opened meanwhile.
    pub fn open_in_background(&mut self, model: &Model, options: &Options) -> Result<()> {
        self.state = match std::mem::replace(&mut self.state, State::Gone) {
            State::Idle => {
                let model = model.clone();
                let options = options.clone();
                let start = move || context(&options).ok().map(|it| Gpu::new(it, &model, &options)).transpose();
                State::Opening(std::thread::spawn(start))
            }
            State::Opening(thread) if thread.is_finished() => {
                let gpu = thread.join().map_err(|_| Error::Gpu("its driver failed to start".into()))??;
                gpu.map_or(State::Gone, |gpu| State::Open(gpu.into()))
            }
            state => state,
        };
        Ok(())
    }

    pub fn is_open(&self) -> bool {
        matches!(self.state, State::Open(_))
    }

    pub fn gpu(&mut self) -> Result<&mut Gpu> {
        match &mut self.state {
            State::Open(gpu) => Ok(gpu),
            _ => Err(Error::Gpu("this detector has no working device".into())),
        }
    }

    pub fn give_up(&mut self) {
        self.state = State::Gone;
        self.selector.with(std::mem::take);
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
