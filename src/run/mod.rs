//! `voter run`: keeps `serve` and `resolve` alive, and a private PostgreSQL if no database is given.

mod keep_alive;
mod postgres;
mod process;
mod supervisor;

pub use postgres::private_database_url;
pub use process::EXIT_BAD_SETTING;
pub use supervisor::{SUPERVISED, stop_on_signal, supervise};
