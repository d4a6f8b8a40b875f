use std::fmt;

use serde::{Deserialize, Serialize};

/// The proposer when the MCP client does not say whom it works for.
pub const AGENT: &str = "ai";
/// The actor of a verdict.
pub const TEAM: &str = "team";
/// The actor of whatever is done from the command line.
pub const ADMIN: &str = "admin";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Person {
    pub id: String,
    pub name: Option<String>,
}

impl Person {
    pub fn label(&self) -> &str {
        match (&self.name, self.id.as_str()) {
            (Some(name), _) => name,
            (None, AGENT) => "the agent",
            (None, id) => id,
        }
    }
}

impl fmt::Display for Person {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.label())
    }
}

/// Sign-in proxies and MCP clients do not agree on the case of an address.
pub fn same_id(one: &str, other: &str) -> bool {
    one.chars().flat_map(char::to_lowercase).eq(other.chars().flat_map(char::to_lowercase))
}
