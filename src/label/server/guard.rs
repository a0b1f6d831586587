//! Keeps out other users of the machine, and other sites in the user's browser.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use constant_time_eq::constant_time_eq;

/// A site that points its own name at this machine still sends that name. The port is free, for an SSH tunnel's sake.
const LOOPBACK: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

/// The page may load only its own files and lie in no frame, and tells no other site its address.
const POLICIES: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    (header::REFERRER_POLICY, "same-origin"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

pub struct Guard {
    /// The first part of every path. A cookie would also go to every other port of the machine.
    pub token: String,
    /// A path that leads to the token once.
    pub ticket: String,
    is_ticket_used: AtomicBool,
}

impl Guard {
    pub fn new() -> io::Result<Self> {
        Ok(Self { token: secret()?, ticket: secret()?, is_ticket_used: AtomicBool::new(false) })
    }
}

fn secret() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|cause| io::Error::other(cause.to_string()))?;
    Ok(format!("{:032x}", u128::from_be_bytes(bytes)))
}

fn is_from_here(headers: &HeaderMap) -> bool {
    let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    host.is_some_and(|host| {
        LOOPBACK.contains(&host.host())
            && headers.get(header::ORIGIN).is_none_or(|own| *own == format!("http://{host}"))
    })
}

pub async fn admit(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let path = request.uri().path();
    let first = path.split('/').nth(1).unwrap_or_default();
    let is = |secret: &str| constant_time_eq(first.as_bytes(), secret.as_bytes());
    let to_page = || Redirect::to(&format!("/{}/", guard.token)).into_response();
    let mut response = if !is_from_here(request.headers()) {
        (StatusCode::FORBIDDEN, "This page is served only to itself, at 127.0.0.1 or localhost.").into_response()
    } else if is(&guard.token) {
        if path.ends_with(&guard.token) { to_page() } else { next.run(request).await }
    } else if is(&guard.ticket) && !guard.is_ticket_used.swap(true, Ordering::Relaxed) {
        to_page()
    } else {
        (StatusCode::FORBIDDEN, "Open the whole address that `houghforest label` printed.").into_response()
    };
    for (name, value) in POLICIES {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response.headers_mut().entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}
