//! The board, as seen through `/mcp` and the routes below it.

mod decision;
mod http;
mod routes;

pub use decision::{AwaitResult, RETRY_PAUSE, VoterComment};
pub use http::{BoardClient, BoardError, Token, USER_HEADER};
