//! Reads blobs one by one through a single process, so that none is held longer than it is needed.

use std::fs;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout};

use super::{Error, Sandbox};

const LOG: &str = "reader.log";

pub struct Reader {
    _process: Child,
    questions: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Sandbox {
    /// `None` if there is no such blob, or it is longer than `limit`.
    pub async fn blob(&self, id: &str, limit: usize) -> Result<Option<Vec<u8>>, Error> {
        let mut slot = self.reader.lock().await;
        // A read that was cut off takes its process with it.
        let mut reader = slot.take().map_or_else(|| self.start_reader(), Ok)?;
        let Ok(blob) = reader.read(id, limit).await else {
            return Err(Error::Failed { command: "cat-file".into(), stderr: fs::read_to_string(self.path(LOG))? });
        };
        *slot = Some(reader);
        Ok(blob)
    }

    fn start_reader(&self) -> Result<Reader, Error> {
        let mut process = self.read(&["cat-file", "--batch-command"]).spawn(fs::File::create(self.path(LOG))?)?;
        let (questions, answers) =
            process.stdin.take().zip(process.stdout.take()).ok_or(Error::Unexpected("cat-file"))?;
        Ok(Reader { _process: process, questions, answers: BufReader::new(answers) })
    }
}

impl Reader {
    async fn read(&mut self, id: &str, limit: usize) -> std::io::Result<Option<Vec<u8>>> {
        let Some(size) = self.ask("info", id).await?.filter(|size| *size <= limit) else { return Ok(None) };
        self.ask("contents", id).await?;
        let mut content = vec![0; size + "\n".len()];
        self.answers.read_exact(&mut content).await?;
        content.truncate(size);
        Ok(Some(content))
    }

    /// Returns the size, if it is a blob.
    async fn ask(&mut self, verb: &str, id: &str) -> std::io::Result<Option<usize>> {
        self.questions.write_all(format!("{verb} {id}\n").as_bytes()).await?;
        let mut line = String::new();
        if self.answers.read_line(&mut line).await? == 0 {
            return Err(std::io::ErrorKind::UnexpectedEof.into());
        }
        Ok(line.trim_end().split_once(" blob ").and_then(|(_, size)| size.parse().ok()))
    }
}
