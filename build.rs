//! `sqlx::migrate!` embeds the migrations, and cargo would not notice a new one by itself.

#[allow(clippy::disallowed_macros, reason = "Cargo reads it")]
fn main() {
    println!("cargo::rerun-if-changed=migrations");
}
