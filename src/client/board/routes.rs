//! The routes below `/mcp`.

use std::collections::BTreeMap;
use std::time::SystemTime;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::http::{BoardClient, BoardError};
use crate::api::git::{EncodedDiff, Lookup, LookupResult, NewProposal, NewRecord, RecordDetails, Recorded};
use crate::api::login::{LoginPoll, LoginProgress, LoginStarted, NewLogin};
use crate::api::receipts::{ReceiptRequest, SignedFile, SignedReceipt};
use crate::api::results::Opened;
use crate::api::watch::{CallerInfo, Coverage, CoverageQuery, MAX_FILES_PER_QUERY, NewRun, UnapprovedFiles};
use crate::domain::gate::ProposalInfo;
use crate::domain::{ProposalId, ReceiptName};
use crate::receipt::BoardFile;

type Result<T> = std::result::Result<T, BoardError>;

impl BoardClient {
    /// `run` is a hash, and needs no escaping.
    pub async fn caller(&self, run: Option<&str>) -> Result<CallerInfo> {
        self.json(&format!("caller?run={}", run.unwrap_or_default()), None).await
    }

    pub async fn propose(
        &self,
        prompt: String,
        revises: Option<ProposalId>,
        repository: &str,
        patch: &[u8],
    ) -> Result<Opened> {
        let diff = encode(Some(repository), Some(patch));
        self.json("proposals", Some(json!(NewProposal { prompt, revises, diff }))).await
    }

    pub async fn record(
        &self,
        id: ProposalId,
        details: RecordDetails,
        repository: Option<&str>,
        patch: Option<&[u8]>,
    ) -> Result<Recorded> {
        let record = NewRecord { details, diff: encode(repository, patch) };
        self.json(&format!("proposals/{id}/record"), Some(json!(record))).await
    }

    pub async fn add_run(&self, id: ProposalId, run: String, is_proposer: bool) -> Result<()> {
        self.send(&format!("proposals/{id}/runs"), Some(json!(NewRun { run, is_proposer }))).await.map(drop)
    }

    /// With `own`, also the caller's approvals that have a receipt.
    pub async fn look_up(&self, ids: &[ProposalId], own: bool) -> Result<LookupResult> {
        let (mut batches, mut all) = (ids.chunks(Lookup::MAX_IDS), LookupResult::default());
        for ids in [batches.next().unwrap_or_default()].into_iter().chain(batches) {
            let LookupResult { proposals, policies } =
                self.json("lookup", Some(json!(Lookup { ids: ids.to_vec(), own }))).await?;
            all.proposals.extend(proposals);
            all.policies = policies;
        }
        Ok(all)
    }

    /// Asks nothing if there is no `id`.
    pub async fn info(&self, id: Option<ProposalId>) -> Result<Option<ProposalInfo>> {
        let Some(id) = id else { return Ok(None) };
        Ok(self.look_up(&[id], false).await?.proposals.pop())
    }

    /// The one that was proposed.
    pub async fn patch(&self, id: ProposalId) -> Result<Vec<u8>> {
        self.bytes(&format!("proposals/{id}/patch"), None).await
    }

    /// Which of the questions' files are covered. Each comes with the time since which its files may have changed.
    pub async fn coverage(&self, questions: Vec<(CoverageQuery, SystemTime)>) -> Result<Coverage> {
        let mut all = Coverage::default();
        for (mut question, since) in questions {
            for files in std::mem::take(&mut question.files).chunks(MAX_FILES_PER_QUERY) {
                question.age_ms = since.elapsed().unwrap_or_default().as_millis().try_into().unwrap_or(u32::MAX);
                question.files = files.to_vec();
                let part: Coverage = self.json("coverage", Some(json!(question))).await?;
                all.unapproved.extend(part.unapproved);
                all.used.extend(part.used);
            }
        }
        Ok(all)
    }

    pub async fn report_unapproved(&self, repository: &str, files: Vec<String>) -> Result<()> {
        self.send("unapproved-changes", Some(json!(UnapprovedFiles::of(repository, files)))).await.map(drop)
    }

    /// Its name, and the content of its file and of any patch's, by their paths.
    pub async fn receipt(
        &self,
        id: ProposalId,
        repository: &str,
    ) -> Result<(ReceiptName, BTreeMap<String, Option<Vec<u8>>>)> {
        let request = json!(ReceiptRequest { repository: Some(repository.to_owned()) });
        let SignedReceipt { file, patch_gz_base64 } =
            self.json(&format!("proposals/{id}/receipt"), Some(request)).await?;
        // The board chooses no other place to write to.
        let name = ReceiptName::of_file(&file.path).ok_or_else(|| self.malformed_response())?;
        let mut files = BTreeMap::from([(file.path, Some(file.content.into_bytes()))]);
        if let Some(packed) = patch_gz_base64 {
            files.insert(
                name.patch_file(),
                Some(BASE64_STANDARD.decode(packed).map_err(|_| self.malformed_response())?),
            );
        }
        Ok((name, files))
    }

    /// The newest, parsed and as it is to be written.
    pub async fn board_file(&self) -> Result<(BoardFile, SignedFile)> {
        let signed: SignedFile = self.json("board", None).await?;
        let board = BoardFile::open(signed.content.as_bytes()).ok().filter(|board| board.path() == signed.path);
        Ok((board.ok_or_else(|| self.malformed_response())?, signed))
    }

    pub async fn start_login(&self, machine: String) -> Result<LoginStarted> {
        self.json("login", Some(json!(NewLogin { machine }))).await
    }

    pub async fn poll_login(&self, token: &str) -> Result<LoginProgress> {
        self.json("login/poll", Some(json!(LoginPoll { token: token.to_owned() }))).await
    }

    pub async fn log_out(&self) -> Result<()> {
        self.send("logout", Some(json!({}))).await.map(drop)
    }
}

fn encode(repository: Option<&str>, patch: Option<&[u8]>) -> EncodedDiff {
    EncodedDiff { repository: repository.map(str::to_owned), patch_base64: patch.map(|it| BASE64_STANDARD.encode(it)) }
}
