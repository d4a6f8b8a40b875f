//! The JSON that others rely on. Each shape is defined once, apart from the rows that it is made from.

pub mod arguments;
pub mod coerce;
pub mod export;
pub mod git;
pub mod login;
pub mod receipts;
pub mod refusal;
pub mod results;
pub mod schema;
pub mod tools;
pub mod watch;

/// The board's address as a command knows it, which behind a proxy the board itself does not. Links start there.
pub const URL_HEADER: &str = "voter-url";
