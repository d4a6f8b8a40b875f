//! Accepting connections. `axum::serve` would wait for a slow client's headers for ever.

mod memory;
mod slots;

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use axum::Router;
use hyper::Request;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

pub use memory::trim_soon;
use slots::ConnectionSlots;
pub use slots::Peer;

/// For the database, the metrics and all else that needs a file.
const OTHER_FILES: u64 = 200;
/// Also ends a connection that is idle between requests.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_HEADER_BYTES: usize = 64 * 1024;
const GRACE: Duration = Duration::from_secs(5);

static CLOSED: Notify = Notify::const_new();

pub async fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    // A process that was killed a moment ago may still hold the port.
    let until = Instant::now() + Duration::from_secs(1);
    loop {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        match socket.bind(address).and_then(|()| socket.listen(4096)) {
            Err(error) if error.kind() == io::ErrorKind::AddrInUse && Instant::now() < until => {
                sleep(Duration::from_millis(50)).await;
            }
            bound => return bound,
        }
    }
}

pub async fn serve(listener: TcpListener, routes: Router, max_connections: usize, stop: CancellationToken) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).max_buf_size(MAX_HEADER_BYTES);
    let mut slots = ConnectionSlots::new(max_connections);
    let connections = GracefulShutdown::new();
    let _trimmer = AbortOnDropHandle::new(tokio::spawn(memory::trim_after(&CLOSED)));

    while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
        let (stream, address) = match accepted {
            Ok((stream, address)) => (tuned(stream), address),
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        let Some(slot) = stop.run_until_cancelled(slots.take(address.ip())).await else { break };
        let (routes, peer) = (TowerToHyperService::new(routes.clone()), slot.peer.clone());
        let service = service_fn(move |mut request: Request<_>| {
            request.extensions_mut().insert(peer.clone());
            routes.call(request)
        });
        let connection = connections.watch(http.serve_connection(TokioIo::new(stream), service));
        tokio::spawn(async move {
            slot.evicted.run_until_cancelled(connection).await;
            drop(slot);
            CLOSED.notify_one();
        });
    }
    drop(listener);
    let _ = timeout(GRACE, connections.shutdown()).await;
}

fn tuned(stream: TcpStream) -> TcpStream {
    let _ = stream.set_nodelay(true);
    // Drops a client that has vanished, or has stopped reading, with our data unacknowledged.
    #[cfg(target_os = "linux")]
    let _ = rustix::net::sockopt::set_tcp_user_timeout(&stream, 30_000);
    stream
}

/// Raises the limit on open files, which is usually 1,024. Returns how many of the connections then fit.
pub fn make_room_for(connections: u16) -> usize {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = (u64::from(connections) + OTHER_FILES).min(maximum.unwrap_or(u64::MAX));
    if current.is_some_and(|current| current < wanted) {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
    let files = getrlimit(Resource::Nofile).current.unwrap_or(wanted).min(wanted);
    files.saturating_sub(OTHER_FILES).max(files / 2).try_into().unwrap_or(usize::MAX)
}
