//! `label`, through the API that its page uses. The page's own tests are in `tests/page`.

mod access;
#[path = "../../../benches/labelling/client.rs"]
mod client;
mod learning;
mod saving;
mod sources;

use std::io::{BufRead, BufReader};
use std::ops::Deref;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use houghforest::{Dataset, OrientedBox, Rect};
use serde_json::{Value, json};

use self::client::{Client, shape};
use crate::desk::Desk;

/// A running `houghforest label`. Dropping it is `kill -9`.
struct Page {
    child: Child,
    client: Client,
}

impl Page {
    fn open(desk: &Desk, arguments: &str) -> Self {
        Self::of(desk.command(&format!("label --no-open {arguments}")))
    }

    fn of(mut command: Command) -> Self {
        // A write past a limit on a file's size then fails as it does on a full disk.
        // SAFETY: `signal` may be called between fork and exec.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
                Ok(())
            });
        }
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let address = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { child, client: Client::new(address) }
    }

    /// Draws a box of the first class, and returns what undoes that.
    fn draw(&self, image: usize, outline: impl Into<OrientedBox>) -> Value {
        let outline = outline.into();
        self.edit(json!([{"op": "put", "image": image, "shapes": [shape(&format!("{outline:?}"), 0, outline)]}]))
    }

    fn finish(&self, image: usize) {
        self.edit(json!([{"op": "finish", "image": image, "finished": true}]));
    }

    fn shapes(&self, image: usize) -> Vec<Value> {
        self.get(&format!("images/{image}/labels"))["shapes"].as_array().unwrap().clone()
    }

    #[track_caller]
    fn refuses(&self, changes: Value, words: &str) {
        let cause = self.request("edit", Some(&changes)).unwrap_err();
        assert!(cause.contains(words), "{cause}");
    }
}

impl Deref for Page {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

const SMALL: Rect = Rect::new(4.0, 6.0, 20.0, 30.5);

/// The labels as `train` reads them.
fn saved(desk: &Desk, name: &str) -> Dataset {
    Dataset::open(desk.path(name)).unwrap()
}
