//! A board with members of its own.

mod access;
mod commands;
mod joining;
mod login;
mod manual;
mod opening;
mod removal;
mod sign_in;
mod team_page;
