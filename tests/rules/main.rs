//! What orders what: a racy and a clean twin for each rule, filed by primitive.

#[path = "../support/twins.rs"]
mod twins;

mod arcs;
mod atomics;
mod channels;
mod heap;
mod keep_going;
mod locks;
mod mirrors;
mod shortcuts;
mod sweeps;
mod threads;
