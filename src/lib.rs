//! Voter makes an AI coding agent wait for its team. Its interface is the `voter` program, so
//! this library offers only that program's entry point.

mod api;
mod cli;
mod client;
mod domain;
mod git;
mod receipt;
mod resolve;
mod run;
mod serve;
mod store;
mod web_client;

pub use cli::main;
