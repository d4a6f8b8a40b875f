//! The release whose program a CI job installs.

use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use sha2::{Digest, Sha256};

use crate::web_client;

/// Where this program was published. `bin/release` sets it, so a build from source has none.
pub const OWN_URL: Option<&str> = option_env!("VOTER_RELEASE_URL");
const TIMEOUT: Duration = Duration::from_secs(30);

pub struct PinnedRelease {
    /// It can stand in YAML and in a script as it is.
    pub url: String,
    /// That of its install script, which holds the programs' checksums.
    pub sha256: String,
}

impl PinnedRelease {
    /// A program cannot hold its own checksum, so this asks the release, once.
    pub async fn fetch(address: &str) -> Result<Self> {
        let url = address.trim_end_matches("/install.sh").trim_end_matches('/').to_owned();
        ensure!(
            url.chars().all(|sign| sign.is_ascii_alphanumeric() || "/:._~%+-".contains(sign)),
            "a release's address may hold only letters, digits and /:._~%+-"
        );
        let script =
            web_client::parse_url(&format!("{url}/install.sh")).map_err(|cause| anyhow!("for --release, {cause}"))?;
        let advice = "Name a release with --release, or give --release '' for a job that needs none";
        let text = web_client::download(&script, TIMEOUT)
            .await
            .map_err(|error| anyhow!("cannot read {script}: {}. {advice}", web_client::cause(error)))?;
        ensure!(text.starts_with(b"#!/bin/sh\n# Installs Voter "), "{script} is not Voter's install script. {advice}");
        Ok(Self { url, sha256: hex::encode(Sha256::digest(&text)) })
    }
}
