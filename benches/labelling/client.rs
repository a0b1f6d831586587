//! The labelling page's API, as the page uses it.

use std::time::{Duration, Instant};

use houghforest::OrientedBox;
use serde_json::{Value, json};

/// How often the status is asked for while waiting.
const POLL: Duration = Duration::from_millis(25);
/// This only keeps a fault from hanging.
const PATIENCE: Duration = Duration::from_secs(600);

pub struct Client {
    /// As the server gave it.
    pub address: String,
    pub agent: ureq::Agent,
}

impl Client {
    pub fn new(address: String) -> Self {
        let config = ureq::Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        Self { address, agent: config.build().into() }
    }

    /// Posts `body` if there is one. An error is the server's refusal.
    pub fn request(&self, path: &str, body: Option<&Value>) -> Result<Vec<u8>, String> {
        let url = format!("{}api/{path}", self.address);
        let response = match body {
            Some(body) => self.agent.post(url).content_type("application/json").send(body.to_string()),
            None => self.agent.get(url).call(),
        };
        let mut response = response.expect("the server answers");
        let bytes = response.body_mut().read_to_vec().expect("the answer is whole");
        if response.status().is_success() { Ok(bytes) } else { Err(String::from_utf8_lossy(&bytes).into()) }
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        serde_json::from_slice(&self.request(path, None).unwrap()).unwrap()
    }

    /// Returns the changes that undo these.
    #[track_caller]
    pub fn edit(&self, changes: Value) -> Value {
        serde_json::from_slice(&self.request("edit", Some(&changes)).unwrap()).unwrap()
    }

    /// The status, once it passes `test`.
    pub fn wait_until(&self, test: impl Fn(&Value) -> bool) -> Value {
        let start = Instant::now();
        loop {
            let status = self.get("status");
            if test(&status) {
                return status;
            }
            assert!(start.elapsed() < PATIENCE, "gave up waiting at {status}");
            std::thread::sleep(POLL);
        }
    }

    /// The status, once the model and the image that it offers are up to date.
    pub fn wait_for_learner(&self) -> Value {
        self.wait_until(|status| matches!(status["learning"]["activity"].as_str(), Some("idle" | "validating")))
    }

    /// Those that the page shows with its slider at rest, the best first.
    pub fn proposals(&self, image: usize) -> Vec<Value> {
        let all: Vec<Value> = serde_json::from_value(self.get(&format!("images/{image}/proposals"))).unwrap();
        all.into_iter().filter(|proposal| proposal["score"].as_f64() >= Some(0.5)).collect()
    }
}

/// A box that the user drew.
pub fn shape(id: &str, class: usize, outline: OrientedBox) -> Value {
    let rect = [outline.unturned.x, outline.unturned.y, outline.unturned.w, outline.unturned.h];
    json!({"id": id, "kind": "object", "class": class, "rect": rect, "angle": outline.angle, "corrected": true})
}

pub fn outline(shape: &Value) -> OrientedBox {
    let [x, y, w, h]: [f32; 4] = serde_json::from_value(shape["rect"].clone()).unwrap();
    OrientedBox { unturned: houghforest::Rect::new(x, y, w, h), angle: shape["angle"].as_f64().unwrap() as f32 }
}

/// A proposal, as the page sends it back once it is rejected.
pub fn rejected(proposal: &Value) -> Value {
    let mut shape = proposal.clone();
    shape["kind"] = "rejected".into();
    shape["corrected"] = true.into();
    shape
}
