//! What `voter receipt`, `voter init` and `voter verify` fetch from the routes below `/mcp`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// `POST /mcp/proposals/{id}/receipt`
#[derive(Serialize, Deserialize)]
pub struct ReceiptRequest {
    pub repository: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct SignedReceipt {
    #[serde(flatten)]
    pub file: SignedFile,
    /// The file that lies beside it, if it is for a patch.
    pub patch_gz_base64: Option<String>,
}

// Also the answer to `GET /mcp/board`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SignedFile {
    /// From the repository's root.
    pub path: String,
    pub content: String,
}
