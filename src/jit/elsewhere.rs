//! A host that cannot run ARM code. [`core`] refuses it, so no `Jit` exists to call the rest.

use std::fs::File;
use std::io;

use super::host::Core;
use crate::error::{Error, Result};

fn refusal() -> Error {
    Error::unsupported(
        "a JIT on this host, which is not 32-bit ARM Linux: use flat code or an object",
    )
}

pub fn core() -> Result<Core> {
    Err(refusal())
}

pub fn find_helper(_name: &str) -> Option<u32> {
    None
}

pub fn find_symbol(_name: &str) -> Option<u32> {
    None
}

pub fn open_to_append(_path: &str) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

#[derive(Debug)]
pub struct Pages(std::convert::Infallible);

impl Pages {
    pub fn new(_text_size: u32, _data_size: u32, _align: u32) -> Result<Self> {
        Err(refusal())
    }

    pub fn addresses(&self) -> (u32, u32) {
        match self.0 {}
    }

    pub fn add_text(&mut self, _offset: usize, _text: &[u8]) -> Result<()> {
        match self.0 {}
    }

    pub fn fill(&mut self, _text: &[u8], _data: &[u8]) -> Result<()> {
        match self.0 {}
    }
}
