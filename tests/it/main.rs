//! The real program, on a real PostgreSQL, over HTTP. One binary, so that the tests share a server.

mod cli;
mod clients;
mod deadlines;
mod enforcement;
mod export;
mod faults;
mod guests;
mod hook;
mod life;
mod limits;
mod node_upgrade;
mod outages;
mod packaging;
mod panel;
mod rules;
mod run;
mod startup;
mod support;
mod webhooks;
mod withvibe;
