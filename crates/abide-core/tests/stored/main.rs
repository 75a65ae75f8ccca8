//! What is stored must stay readable for ever.

mod corpus;
mod format;
