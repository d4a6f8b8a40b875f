//! Proof that a post came from our own page, for where its origin cannot tell: see [`origin::needs_token`].

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use subtle::ConstantTimeEq;
use tokio::sync::OnceCell;

use super::request::PanelRequest;
use crate::domain::UserId;
use crate::serve::origin;
use crate::serve::problem::Problem;

/// From the database, so that every process of the board accepts the same tokens.
static KEY: OnceCell<Vec<u8>> = OnceCell::const_new();

/// Empty where no post will need one.
pub async fn issue(request: &PanelRequest, voter: &UserId) -> Result<String, Problem> {
    if !origin::is_port_unknown(&request.headers) {
        return Ok(String::new());
    }
    let key = KEY.get_or_try_init(|| request.app.store.form_key()).await?;
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    Ok(hex::encode(&mac.chain_update(voter.key()).finalize().into_bytes()[..16]))
}

pub async fn check(request: &PanelRequest, voter: &UserId, sent: Option<&str>) -> Result<(), Problem> {
    let sent = sent.unwrap_or_default().as_bytes();
    if origin::needs_token(&request.headers) && !bool::from(issue(request, voter).await?.as_bytes().ct_eq(sent)) {
        return Err(Problem::forbidden("This came from a page of another origin, or an old one. Reload the panel."));
    }
    Ok(())
}
