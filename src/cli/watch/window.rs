//! The window and its keys.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufWriter};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use houghforest::render::draw_text;
use houghforest::video::{Capture, Source};
use houghforest::{Error, Result};
use image::{ImageFormat, RgbImage};
use minifb::{InputCallback, Key, ScaleMode, Window, WindowOptions};

use super::search::{SearchedFrame, Searcher};
use crate::cli::{note, warn};

pub const KEYS: &str = "Space pause, S snapshot, Up/Down threshold, V votes, Q quit";
const THRESHOLD_STEP: f32 = 0.05;
/// A larger frame is scaled down to this at first, to fit a laptop's screen.
const LARGEST: [f32; 2] = [1280.0, 720.0];
/// The frame rate is averaged over this long.
const RATE_SPAN: Duration = Duration::from_secs(2);

pub struct Viewer<'a> {
    title: String,
    capture: &'a Capture,
    searcher: &'a Searcher<'a>,
    /// The window opens with the first frame, which gives its size.
    open: Option<(Window, SearchedFrame<'a>)>,
    keys: (Sender<Key>, Receiver<Key>),
    arrivals: VecDeque<Instant>,
    paused: bool,
    stale: bool,
}

/// Queues key presses. Polling would miss one that is released before the next update.
struct Presses(Sender<Key>);

impl InputCallback for Presses {
    fn add_char(&mut self, _: u32) {}

    fn set_key_state(&mut self, key: Key, down: bool) {
        if down {
            let _ = self.0.send(key);
        }
    }
}

impl<'a> Viewer<'a> {
    pub fn new(source: &Source, capture: &'a Capture, searcher: &'a Searcher<'a>) -> Self {
        let title = format!("houghforest: {source}");
        let keys = mpsc::channel();
        let arrivals = VecDeque::new();
        Self { title, capture, searcher, open: None, keys, arrivals, paused: false, stale: false }
    }

    /// Takes a new frame, for the next [`update`](Self::update) to draw.
    pub fn show(&mut self, result: SearchedFrame<'a>) -> Result<()> {
        match &mut self.open {
            None => self.open = Some((self.open_window(&result.frame.image)?, result)),
            // It was being searched when the pause began.
            Some(_) if self.paused => return Ok(()),
            Some((_, shown)) => *shown = result,
        }
        self.arrivals.push_back(Instant::now());
        while self.arrivals.len() > 2 && self.arrivals[0].elapsed() > RATE_SPAN {
            self.arrivals.pop_front();
        }
        self.stale = true;
        Ok(())
    }

    /// Obeys the keys and redraws. Returns whether the window is still wanted.
    pub fn update(&mut self) -> Result<bool> {
        let Some((window, shown)) = &mut self.open else { return Ok(true) };
        let mut retuned = false;
        for key in self.keys.1.try_iter() {
            let mut settings = self.searcher.settings.lock().unwrap();
            match key {
                Key::Q | Key::Escape => return Ok(false),
                Key::Space => {
                    self.paused = !self.paused;
                    self.capture.set_paused(self.paused);
                    self.arrivals.clear();
                }
                Key::S => snapshot(&shown.picture()).unwrap_or_else(|cause| warn(format_args!("snapshot: {cause}"))),
                Key::V => settings.votes = !settings.votes,
                Key::Up => settings.threshold = (settings.threshold + THRESHOLD_STEP).min(1.0),
                Key::Down => settings.threshold = (settings.threshold - THRESHOLD_STEP).max(0.0),
                _ => continue,
            }
            retuned |= matches!(key, Key::V | Key::Up | Key::Down);
            self.stale = true;
        }
        if retuned && self.paused {
            *shown = self.searcher.search(shown.frame.clone())?;
        }
        if !std::mem::take(&mut self.stale) {
            window.update();
            return Ok(window.is_open());
        }

        let rate = match (self.arrivals.front(), self.arrivals.back()) {
            _ if self.paused => "paused".into(),
            (Some(&first), Some(&last)) if last > first => {
                format!("{:.1} fps", (self.arrivals.len() - 1) as f64 / (last - first).as_secs_f64())
            }
            _ => "- fps".into(),
        };
        let threshold = self.searcher.settings.lock().unwrap().threshold;
        let dropped = self.capture.counts().dropped;
        let mut picture = shown.picture();
        let (width, height) = picture.dimensions();
        draw_text(&mut picture, 0.0, 0.0, &format!("{rate}   threshold {threshold:.2}   dropped {dropped}"));
        draw_text(&mut picture, 0.0, height as f32, KEYS);
        let pixels: Vec<_> = picture.pixels().map(|rgb| u32::from_be_bytes([0, rgb[0], rgb[1], rgb[2]])).collect();
        let drawn = window.update_with_buffer(&pixels, width as usize, height as usize);
        drawn.map(|()| window.is_open()).map_err(|cause| Error::Video(format!("window: {cause}")))
    }

    fn open_window(&self, first: &RgbImage) -> Result<Window> {
        let size = [first.width() as f32, first.height() as f32];
        let scale = (LARGEST[0] / size[0]).min(LARGEST[1] / size[1]).min(1.0);
        let [width, height] = size.map(|side| (side * scale).ceil() as usize);
        let options = WindowOptions { resize: true, scale_mode: ScaleMode::AspectRatioStretch, ..Default::default() };
        let mut window = Window::new(&self.title, width, height, options).map_err(|cause| {
            Error::Video(format!("no display to open a window on; run this on a desktop, or add --headless ({cause})"))
        })?;
        window.set_target_fps(0);
        window.set_input_callback(Box::new(Presses(self.keys.0.clone())));
        Ok(window)
    }
}

/// Saves `picture` in the working folder, under the first name that is free.
fn snapshot(picture: &RgbImage) -> image::ImageResult<()> {
    for number in 1.. {
        let name = format!("snapshot-{number:03}.png");
        match File::create_new(&name) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => continue,
            file => picture.write_to(&mut BufWriter::new(file?), ImageFormat::Png)?,
        }
        note(format_args!("saved {name}"));
        break;
    }
    Ok(())
}
