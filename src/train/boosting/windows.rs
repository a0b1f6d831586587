//! Many feature windows, stored so that one cell of neighbouring rows shares cache lines.

use rayon::prelude::*;

use crate::features::window::{CELLS, Window};
use crate::features::{CHANNELS, Cell};

/// Not a power of two, or every cell of a row would compete for the same place in the cache.
const ROWS_A_PAGE: usize = 1020;

type Page = [[Cell; ROWS_A_PAGE]; CELLS];

#[derive(Default)]
pub(crate) struct Windows {
    pages: Vec<Box<Page>>,
    rows: usize,
}

impl Windows {
    /// Forgets the rows and keeps their memory.
    pub fn clear(&mut self) {
        self.rows = 0;
    }

    pub fn extend(&mut self, windows: &[&Window]) {
        let first = self.rows;
        let end = self.rows + windows.len();
        while self.pages.len() * ROWS_A_PAGE < end {
            let page = bytemuck::allocation::zeroed_box::<Page>();
            self.pages.push(page);
        }
        self.pages.par_iter_mut().enumerate().skip(first / ROWS_A_PAGE).for_each(|(number, page)| {
            let rows = first.max(number * ROWS_A_PAGE)..end.min((number + 1) * ROWS_A_PAGE);
            for (cell, column) in page.iter_mut().enumerate() {
                for row in rows.clone() {
                    column[row % ROWS_A_PAGE] = windows[row - first][cell];
                }
            }
        });
        self.rows = end;
    }

    #[inline(always)]
    pub fn cell(&self, row: u32, cell: usize) -> &Cell {
        &self.pages[row as usize / ROWS_A_PAGE][cell][row as usize % ROWS_A_PAGE]
    }

    #[inline(always)]
    pub fn value(&self, row: u32, place: usize) -> u8 {
        self.cell(row, place / CHANNELS)[place % CHANNELS]
    }
}
