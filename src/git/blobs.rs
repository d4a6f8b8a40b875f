//! Reads blobs one by one through a single `git cat-file`, so that none is held longer than it is needed.

use std::io;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout};

pub struct BlobReader {
    _process: Child,
    stdin: ChildStdin,
    stdout: BufReader<ChildStdout>,
}

impl BlobReader {
    pub fn new(mut process: Child) -> Self {
        let (stdin, stdout) = process.stdin.take().zip(process.stdout.take()).expect("both are piped");
        Self { _process: process, stdin, stdout: BufReader::new(stdout) }
    }

    pub async fn read(&mut self, id: &str, limit: usize) -> io::Result<Option<Vec<u8>>> {
        let Some(size) = self.send("info", id).await?.filter(|size| *size <= limit) else { return Ok(None) };
        self.send("contents", id).await?;
        let mut content = vec![0; size + "\n".len()];
        self.stdout.read_exact(&mut content).await?;
        content.truncate(size);
        Ok(Some(content))
    }

    /// Returns the size, if it is a blob.
    async fn send(&mut self, verb: &str, id: &str) -> io::Result<Option<usize>> {
        self.stdin.write_all(format!("{verb} {id}\n").as_bytes()).await?;
        let mut line = String::new();
        if self.stdout.read_line(&mut line).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(line.trim_end().split_once(" blob ").and_then(|(_, size)| size.parse().ok()))
    }
}
