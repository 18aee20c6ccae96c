//! The rules of French Tarot, through their public interface.

mod cases;
mod files;
mod house;
mod play;
mod random;
mod scoring;
mod support;
