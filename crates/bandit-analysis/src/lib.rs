#![doc = include_str!("../README.md")]

pub mod allocate;
pub mod evaluate;
pub mod experts;
pub mod input;
pub mod learn;
mod model;
