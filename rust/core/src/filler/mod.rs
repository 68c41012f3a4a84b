//! Filler: invented pages that surround the planted ones. Page `i` is a pure function of `i`.

mod page;
mod prose;
mod random;

use rayon::prelude::*;

use crate::mhtml::{Frame, WriteError, write_mhtml};
use crate::pool;
use prose::{Lexicon, Prose};

#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Top,
    Body,
    Bottom,
}

/// A variant's boilerplate. Page `i` carries it when `i % every == offset`.
pub struct Block {
    slot: Slot,
    html: String,
    every: u64,
    offset: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum BlockError {
    #[error("a block's slot must be \"top\", \"body\" or \"bottom\", not {0:?}")]
    UnknownSlot(String),
    #[error("a block's `every` must be at least 1")]
    NeverDue,
}

impl Block {
    pub fn new(slot: &str, html: String, every: u64, offset: u64) -> Result<Self, BlockError> {
        let slot = match slot {
            "top" => Slot::Top,
            "body" => Slot::Body,
            "bottom" => Slot::Bottom,
            _ => return Err(BlockError::UnknownSlot(slot.into())),
        };
        if every == 0 { Err(BlockError::NeverDue) } else { Ok(Self { slot, html, every, offset }) }
    }
}

pub struct FillerPage {
    pub url: String,
    pub http_status: u16,
    pub mhtml: Vec<u8>,
}

pub struct Filler {
    blocks: Vec<Block>,
    lexicon: Lexicon,
}

impl Filler {
    pub fn new(blocks: Vec<Block>) -> Self {
        Self { blocks, lexicon: Lexicon::new() }
    }

    pub fn pages(&self, numbers: &[u64]) -> Result<Vec<FillerPage>, WriteError> {
        pool::install(|| numbers.par_iter().map(|&number| self.page(number)).collect())
    }

    fn page(&self, number: u64) -> Result<FillerPage, WriteError> {
        // Blocks draw from a stream of their own, so they never change the page's own text.
        let user = Prose::new(&self.lexicon, !number).user();
        let blocks = |slot| {
            let due =
                self.blocks.iter().filter(|block| block.slot == slot && number % block.every == block.offset);
            due.map(|block| block.html.replace("%USER%", &user) + "\n").collect()
        };
        let page = page::write(Prose::new(&self.lexicon, number), number, blocks);
        let frames: Vec<_> =
            page.frames.iter().map(|(url, html)| Frame { url, html, charset: page.charset }).collect();
        let mhtml = write_mhtml(&frames)?;
        Ok(FillerPage { url: frames[0].url.into(), http_status: page.http_status, mhtml })
    }
}
