//! What `voter login` exchanges with the routes below `/mcp`. None of it has a `Debug`, as it carries a token.

use serde::{Deserialize, Serialize};

/// `POST /mcp/login`
#[derive(Serialize, Deserialize)]
pub struct NewLogin {
    /// What the member who confirms is shown.
    pub machine: String,
}

#[derive(Serialize, Deserialize)]
pub struct LoginStarted {
    pub code: String,
    /// It admits nobody until a member confirms the code. So no reply that is lost later takes it along.
    pub token: String,
}

/// `POST /mcp/login/poll`
#[derive(Serialize, Deserialize)]
pub struct LoginPoll {
    pub token: String,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum LoginProgress {
    Pending,
    Confirmed { user: String },
    Denied,
    Expired,
}
