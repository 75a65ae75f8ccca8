//! What is stored must stay readable for ever, and what is derived from it must not change unannounced.

mod corpus;
mod format;
mod views;
