//! Signs receipts and the board's file.

use sha2::{Digest, Sha256};
use strum::VariantArray;

use super::App;
use super::problem::{OUTAGE, Problem};
use crate::api::receipts::SignedFile;
use crate::domain::{
    Actor, NoReceipt, PatchRole, Proposal, ProposalId, Refusal, Rule, ShortId, ValueError, applies_to,
};
use crate::receipt::{self, BoardFile, Receipt, SigningKey};
use crate::store::{BoardState, StoredReceipt, VerdictFacts};

pub struct Signer<'a> {
    app: &'a App,
    key: SigningKey,
    /// It follows from the key too, so that a board's file of one name always has the same bytes.
    id: ShortId,
}

pub struct Issued {
    pub repository: String,
    pub file: SignedFile,
    pub packed_patch: Option<Vec<u8>>,
}

impl<'a> Signer<'a> {
    pub async fn of(app: &'a App) -> Result<Self, Problem> {
        let secret = app.store.board_secret().await?;
        let key = app.config.signing_key.clone().unwrap_or_else(|| SigningKey::from_seed(&secret.signing_seed));
        let digest = Sha256::new_with_prefix(secret.nonce).chain_update(key.public().line()).finalize();
        Ok(Self { app, key, id: ShortId::of(std::array::from_fn(|index| digest[index])) })
    }

    pub async fn board_file(&self) -> Result<SignedFile, Problem> {
        let BoardState { serial, policies, void } = self.app.store.board_state().await?;
        let void = void.into_iter().collect();
        let board = BoardFile { id: self.id.clone(), serial, key: self.key.public(), policies, void };
        Ok(SignedFile { path: board.path(), content: self.key.sign(&board.text()) })
    }

    /// Hands a receipt out. From then on, the end of its approval makes it void.
    pub async fn issue(&self, proposal: &Proposal, asked_for: Option<String>) -> Result<Issued, Problem> {
        let (store, id) = (&self.app.store, proposal.id);
        let refuse = |cause| Refusal::NoReceipt(id, cause);
        proposal.receipt_serial(chrono::Utc::now()).map_err(refuse)?;
        let repository = match (proposal.repository.clone(), asked_for) {
            (Some(own), Some(asked_for)) if !applies_to(Some(&own), Some(&asked_for)) => {
                return Err(refuse(NoReceipt::OtherRepository(own)).into());
            }
            (Some(name), _) | (None, Some(name)) => name,
            (None, None) => {
                return Err(ValueError::Expected("given, as the proposal names none").in_field("repository").into());
            }
        };
        let mut stored = store.receipt(id, &repository, &self.id).await?;
        if stored.is_none() {
            store.keep_receipt(id, &repository, &self.id, &self.compose(proposal, &repository).await?).await?;
            stored = store.receipt(id, &repository, &self.id).await?;
        }
        let Some(StoredReceipt { body, packed_patch }) = stored else {
            return Err(refuse(NoReceipt::NotApproved(store.proposal(id).await?.status)).into());
        };
        let file = SignedFile { path: proposal.receipt_name().file(), content: self.sign(&body) };
        Ok(Issued { repository, file, packed_patch })
    }

    /// Those that were handed out, and are still to be had.
    pub async fn issued(&self, id: ProposalId) -> Result<Vec<String>, Problem> {
        Ok(self.app.store.receipt_texts(id, &self.id).await?.iter().map(|body| self.sign(body)).collect())
    }

    fn sign(&self, body: &[u8]) -> String {
        self.key.sign(&String::from_utf8_lossy(body))
    }

    async fn compose(&self, proposal: &Proposal, repository: &str) -> Result<StoredReceipt, Problem> {
        let (store, id) = (&self.app.store, proposal.id);
        let (_, info) = store.proposal_infos(&[id]).await?.pop().ok_or_else(|| Problem::unavailable(OUTAGE))?;
        let VerdictFacts { approved_by, mut policies } = store.verdict_facts(id).await?;
        policies.retain(|policy| policy.approvals > 0 && !info.terms.policies.contains(policy));
        let rule = |rule: &Rule| proposal.rules.map(|rules| format!("{}={}", rule.name(), rules.get(*rule)));
        let rules: Option<Vec<_>> = Rule::VARIANTS.iter().map(rule).collect();
        let mut receipt = Receipt {
            name: info.name,
            board: self.id.clone(),
            serial: proposal.board_serial.unwrap_or_default(),
            repository: repository.to_owned(),
            proposed_by: with_id(&proposal.proposer),
            approved_by,
            approved_at: proposal.resolved_at.unwrap_or(proposal.voting_ends_at),
            rules: rules.map_or_else(|| "unknown".to_owned(), |rules| rules.join(" ")),
            text_sha256: receipt::sha256(
                [&proposal.prompt, "\0", proposal.details.as_deref().unwrap_or_default()].concat(),
            ),
            in_workspace: info.terms.in_workspace,
            paths: info.terms.files.unwrap_or(info.terms.paths),
            patch: None,
            bound_by: info.terms.policies,
            not_bound_by: policies,
        };
        let packed_patch;
        (packed_patch, receipt.patch) =
            store.patch(id, PatchRole::Proposed).await?.as_deref().map(receipt::pack).unzip();
        Ok(StoredReceipt { body: receipt.text().into_bytes(), packed_patch })
    }
}

/// A name is only what its owner chose to be called.
fn with_id(actor: &Actor) -> String {
    match actor.principal.user() {
        Some(id) if **id != *actor.label() => format!("{} ({id})", actor.label()),
        _ => actor.label().to_owned(),
    }
}
