//! Memories as shared, copy-on-write pages. A clone is a checkpoint, and costs only its page table.

use crate::isa::PES_PER_L1B;
use crate::sim::kernel::Row;
use rustc_hash::FxHashMap;
use std::ops::Range;
use triomphe::Arc;

const ROWS_PER_PAGE: usize = 8;
pub const LONG_WORDS_PER_PAGE: usize = ROWS_PER_PAGE * PES_PER_L1B;
pub const PAGE_BYTES: usize = size_of::<Page>();

pub type Page = [Row; ROWS_PER_PAGE];

static ZERO_PAGE: Page = [Row::ZERO; ROWS_PER_PAGE];

/// A memory with a dense page table. A page that was never written is unallocated and reads as zero.
#[derive(Clone)]
pub struct PagedMemory {
    pages: Box<[Option<Arc<Page>>]>,
}

impl PagedMemory {
    /// Creates a zeroed memory. `row_count` must be a power of two, and row indices wrap modulo `row_count`.
    pub fn new(row_count: usize) -> PagedMemory {
        PagedMemory { pages: vec![None; row_count / ROWS_PER_PAGE].into() }
    }

    /// Creates a memory of `count` long words that is not distributed over PEs. A row is 64 consecutive
    /// addresses.
    pub fn with_long_words(count: u32) -> PagedMemory {
        PagedMemory::new(count as usize / PES_PER_L1B)
    }

    #[inline(always)]
    pub fn get_row(&self, index: usize) -> &Row {
        &self.get_page(index)[index % ROWS_PER_PAGE]
    }

    #[inline(always)]
    pub fn get_row_mut(&mut self, index: usize) -> &mut Row {
        &mut self.get_page_mut(index)[index % ROWS_PER_PAGE]
    }

    /// The rows at `indices`, if they are consecutive and lie in one page.
    #[inline(always)]
    pub fn get_consecutive_rows_mut(&mut self, indices: [usize; 4]) -> Option<&mut [Row; 4]> {
        let first = indices[0];
        if indices != [first, first + 1, first + 2, first + 3] || first % ROWS_PER_PAGE + 4 > ROWS_PER_PAGE {
            return None;
        }
        self.get_page_mut(first)[first % ROWS_PER_PAGE..].first_chunk_mut()
    }

    /// Returns the long words from `address` to the end of its row. Aligned transfers never cross a row.
    #[inline]
    pub fn get_slice(&self, address: u32) -> &[u64] {
        &self.get_row(address as usize / PES_PER_L1B).0[address as usize % PES_PER_L1B..]
    }

    #[inline]
    pub fn get_slice_mut(&mut self, address: u32) -> &mut [u64] {
        &mut self.get_row_mut(address as usize / PES_PER_L1B).0[address as usize % PES_PER_L1B..]
    }

    pub fn fill_with(&mut self, mut create_page: impl FnMut() -> Arc<Page>) {
        self.pages.fill_with(|| Some(create_page()));
    }

    /// Returns the size in bytes of the page table and of the pages that are not shared with `other`.
    pub fn count_unshared_bytes(&self, other: &PagedMemory) -> usize {
        let unshared_pages = self.pages.iter().zip(&other.pages).filter(|pair| match pair {
            (Some(page), Some(other_page)) => !Arc::ptr_eq(page, other_page),
            (page, _) => page.is_some(),
        });
        size_of_val(&*self.pages) + PAGE_BYTES * unshared_pages.count()
    }

    #[inline(always)]
    fn get_page(&self, row_index: usize) -> &Page {
        self.pages[(row_index / ROWS_PER_PAGE) & (self.pages.len() - 1)].as_deref().unwrap_or(&ZERO_PAGE)
    }

    #[inline(always)]
    fn get_page_mut(&mut self, row_index: usize) -> &mut Page {
        let page = &mut self.pages[(row_index / ROWS_PER_PAGE) & (self.pages.len() - 1)];
        Arc::make_mut(page.get_or_insert_with(allocate_zero_page))
    }
}

/// PDM, DRAM or the DAR. Only the pages whose initial contents were changed are allocated.
#[derive(Clone, Default)]
pub struct SparseMemory {
    pages: Arc<FxHashMap<u32, Arc<Page>>>,
    /// The initial contents, which repeat through the memory. `None` is all zeros.
    initial_pages: Option<Arc<Vec<Arc<Page>>>>,
}

impl SparseMemory {
    pub fn with_initial_pages(pages: Vec<Arc<Page>>) -> SparseMemory {
        SparseMemory { initial_pages: Some(Arc::new(pages)), ..SparseMemory::default() }
    }

    /// The long words from `address` to the end of its page.
    pub fn get_slice(&self, address: u32) -> &[u64] {
        let page_number = address / LONG_WORDS_PER_PAGE as u32;
        let page =
            self.pages.get(&page_number).map_or_else(|| self.get_initial_page(page_number), |page| page);
        &bytemuck::cast_slice(page)[address as usize % LONG_WORDS_PER_PAGE..]
    }

    /// Writes `data` at `address`. The written range must lie within one page, as any aligned chunk does.
    pub fn write(&mut self, address: u32, data: &[u64]) {
        let page_number = address / LONG_WORDS_PER_PAGE as u32;
        if !self.pages.contains_key(&page_number) {
            if self.get_slice(address).starts_with(data) {
                return;
            }
            let page = Arc::new(*self.get_initial_page(page_number));
            Arc::make_mut(&mut self.pages).insert(page_number, page);
        }
        Arc::make_mut(&mut self.pages).entry(page_number).and_modify(|page| {
            let page: &mut Page = Arc::make_mut(page);
            let long_words: &mut [u64] = bytemuck::cast_slice_mut(page);
            long_words[address as usize % LONG_WORDS_PER_PAGE..][..data.len()].copy_from_slice(data);
        });
    }

    /// The addresses of each page that has been written, in any order.
    pub fn iter_written_pages(&self) -> impl Iterator<Item = Range<u32>> {
        let page_len = LONG_WORDS_PER_PAGE as u32;
        self.pages.keys().map(move |number| number * page_len..(number + 1) * page_len)
    }

    pub fn count_allocated_bytes(&self) -> usize {
        self.pages.len() * PAGE_BYTES
    }

    /// Returns the size in bytes of the page table and of the pages that are not shared with `other`.
    pub fn count_unshared_bytes(&self, other: &SparseMemory) -> usize {
        if Arc::ptr_eq(&self.pages, &other.pages) {
            return 0;
        }
        let unshared_pages = (self.pages.iter()).filter(|&(number, page)| {
            !other.pages.get(number).is_some_and(|other_page| Arc::ptr_eq(page, other_page))
        });
        self.pages.capacity() * size_of::<(u32, Arc<Page>)>() + PAGE_BYTES * unshared_pages.count()
    }

    fn get_initial_page(&self, page_number: u32) -> &Page {
        self.initial_pages.as_ref().map_or(&ZERO_PAGE, |pages| &pages[page_number as usize % pages.len()])
    }
}

pub fn is_zero(data: &[u64]) -> bool {
    let zeros: &[u64] = bytemuck::cast_slice(&ZERO_PAGE);
    data.chunks(LONG_WORDS_PER_PAGE).all(|chunk| zeros.starts_with(chunk))
}

#[cold]
fn allocate_zero_page() -> Arc<Page> {
    Arc::new([Row::ZERO; ROWS_PER_PAGE])
}
