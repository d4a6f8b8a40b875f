//! The socket that `voter run` puts between `serve` and `resolve`. `serve` passes notifications on through it, so that
//! `resolve` need not keep a connection to listen on.

use std::io;
use std::os::fd::AsFd;

use tokio::net::UnixDatagram;

pub struct WakeSocket(UnixDatagram);

impl WakeSocket {
    pub fn on_stdin() -> io::Result<Self> {
        let socket = std::os::unix::net::UnixDatagram::from(io::stdin().as_fd().try_clone_to_owned()?);
        socket.set_nonblocking(true)?;
        UnixDatagram::from_std(socket).map(Self)
    }

    /// If the socket is full, a message is waiting already.
    pub fn send(&self) {
        let _ = rustix::net::send(&self.0, &[0], rustix::net::SendFlags::DONTWAIT);
    }

    /// Takes all that are waiting.
    pub(super) async fn receive(&self) {
        let _ = self.0.recv(&mut [0]).await;
        while self.0.try_recv(&mut [0]).is_ok() {}
    }
}
