//! The page's server, which only its own user can reach.

mod assets;
mod guard;
mod routes;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::{io, thread};

use axum::{Router, middleware};

use self::guard::Guard;
use super::{Session, learn};
use crate::{Error, Result};

/// Serves a session's page on the loopback interface.
pub struct Server {
    session: Session,
    listener: TcpListener,
    socket: SocketAddr,
    guard: Arc<Guard>,
}

impl Server {
    /// Listens on `port`, or on any free one if that is 0.
    pub fn bind(session: Session, port: u16) -> Result<Self> {
        let bind = || {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
            Ok(Self { session, socket: listener.local_addr()?, listener, guard: Guard::new()?.into() })
        };
        bind().map_err(|cause: io::Error| Error::Invalid(format!("cannot listen on port {port}: {cause}")))
    }

    /// The page's address. It holds a random token, without which nothing is served.
    pub fn address(&self) -> String {
        format!("http://{}/{}/", self.socket, self.guard.token)
    }

    /// Opens the page in the default browser.
    pub fn open_browser(&self) -> Result<()> {
        // Other users can read a command line, so the browser gets an address that works only once.
        open::that_detached(format!("http://{}/{}", self.socket, self.guard.ticket))
            .map_err(|cause| Error::Invalid(format!("cannot open a browser: {cause}")))
    }

    /// Learns and serves until the process ends.
    pub fn run(self) -> Result<()> {
        let socket = self.socket;
        self.serve().map_err(|cause| Error::Invalid(format!("cannot serve on {socket}: {cause}")))
    }

    fn serve(self) -> io::Result<()> {
        let pool = rayon::ThreadPoolBuilder::new().build().map_err(io::Error::other)?;
        let learning = self.session.clone();
        thread::Builder::new().spawn(move || learn::run(&learning, &pool))?;

        let router = Router::new()
            .nest(&format!("/{}/", self.guard.token), routes::router(self.session).merge(assets::router()))
            .layer(middleware::from_fn_with_state(self.guard, guard::admit));
        self.listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async { axum::serve(tokio::net::TcpListener::from_std(self.listener)?, router).await })
    }
}
