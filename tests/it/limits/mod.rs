//! Each stated limit, just under and far over, on a server whose memory is capped.

mod places;
mod sizes;
mod strangers;

use rustix::process::{Resource, Rlimit, getrlimit, prlimit, setrlimit};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::support::*;

const HEADERS: &str = "host: voter\r\nx-withvibe-user-id: ada\r\n";
const MEMORY_CAP: u64 = 256 << 20;

async fn capped_board() -> Board {
    capped(Board::start().await, MEMORY_CAP)
}

fn capped(board: Board, bytes: u64) -> Board {
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files }).unwrap();
    let cap = Rlimit { current: Some(bytes), maximum: Some(bytes) };
    prlimit(Some(board.serve.pid()), Resource::Data, cap).unwrap();
    board
}

/// Sends these bytes and no more, as no HTTP library would.
async fn send(board: &Board, bytes: &str) -> TcpStream {
    let mut connection = TcpStream::connect(board.url.trim_start_matches("http://")).await.unwrap();
    // The server may answer and hang up before it has read them all.
    let _ = connection.write_all(bytes.as_bytes()).await;
    connection
}

/// What arrives until the server hangs up.
async fn rest_of(mut connection: TcpStream) -> String {
    let mut bytes = Vec::new();
    let _ = timeout(PATIENCE, connection.read_to_end(&mut bytes)).await.expect("the server kept the connection");
    String::from_utf8(bytes).unwrap()
}

fn head_of_post(path: &str, length: usize) -> String {
    format!("POST {path} HTTP/1.1\r\n{HEADERS}content-type: application/json\r\ncontent-length: {length}\r\n\r\n")
}
