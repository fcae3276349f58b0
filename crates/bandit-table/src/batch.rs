//! Many rows in a few flat arrays, which are cheap to keep and to pass between threads.

use std::ops::Range;

use crate::Result;
use crate::source::{Record, Rows, Typed};

#[derive(Clone, Debug, Default)]
pub(crate) struct Batch {
    text: Vec<u8>,
    /// For each row, where its first cell starts in `text`, and then where each cell ends.
    bounds: Vec<usize>,
    /// The cells that are not text, each at the place of its start in `bounds`. It may stop short.
    typed: Vec<Option<Typed>>,
    /// Each row's part of `bounds`, and its line.
    rows: Vec<(Range<usize>, u64)>,
}

/// One row of a [`Batch`].
#[derive(Clone, Copy)]
pub(crate) struct Cells<'a> {
    text: &'a [u8],
    bounds: &'a [usize],
    typed: &'a [Option<Typed>],
    pub(crate) line: u64,
}

impl Batch {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    /// About how many bytes it takes.
    #[inline]
    pub(crate) fn size(&self) -> usize {
        let Self { text, bounds, typed, rows } = self;
        let arrays = [size_of_val(&**bounds), size_of_val(&**typed), size_of_val(&**rows)];
        size_of::<Self>() + text.len() + arrays.iter().sum::<usize>()
    }

    #[inline(always)]
    pub(crate) fn row(&self, place: usize) -> Cells<'_> {
        let (Range { start, end }, line) = self.rows[place];
        let typed = self.typed.get(start..end.min(self.typed.len())).unwrap_or_default();
        Cells { text: &self.text, bounds: &self.bounds[start..end], typed, line }
    }

    /// Adds rows until it `is_full`, and says whether there may be more. After an error it holds
    /// the rows before the fault.
    pub(crate) fn fill(
        &mut self,
        rows: &mut dyn Rows,
        is_full: impl Fn(&Self) -> bool,
    ) -> Result<bool> {
        let mut record = Record::default();
        while !is_full(self) {
            if !rows.read(&mut record)? {
                return Ok(false);
            }
            let lengths = record.text.iter().map(<[u8]>::len);
            self.push_parts(record.text.as_slice(), lengths, &record.typed, record.line);
        }
        Ok(true)
    }

    pub(crate) fn push(&mut self, row: Cells<'_>) {
        let text = &row.text[row.bounds[0]..row.bounds[row.len()]];
        let lengths = row.bounds.windows(2).map(|cell| cell[1] - cell[0]);
        self.push_parts(text, lengths, row.typed, row.line);
    }

    pub(crate) fn retain_lines(&mut self, is_kept: impl Fn(u64) -> bool) {
        self.rows.retain(|&(_, line)| is_kept(line));
    }

    pub(crate) fn clear(&mut self) {
        self.text.clear();
        self.bounds.clear();
        self.typed.clear();
        self.rows.clear();
    }

    #[inline(always)]
    fn push_parts(
        &mut self,
        text: &[u8],
        lengths: impl Iterator<Item = usize>,
        typed: &[Option<Typed>],
        line: u64,
    ) {
        let (start, mut bound) = (self.bounds.len(), self.text.len());
        self.text.extend_from_slice(text);
        self.bounds.push(bound);
        for length in lengths {
            bound += length;
            self.bounds.push(bound);
        }
        if !typed.is_empty() {
            self.typed.resize(start, None);
            self.typed.extend_from_slice(typed);
        }
        self.rows.push((start..self.bounds.len(), line));
    }
}

impl<'a> Cells<'a> {
    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.bounds.len() - 1
    }

    /// A cell's text without the spaces round it.
    #[inline(always)]
    pub(crate) fn bytes(self, place: usize) -> Option<&'a [u8]> {
        let &[start, end] = self.bounds.get(place..)?.first_chunk()?;
        Some(match &self.text[start..end] {
            cell if cell.first() > Some(&b' ') && cell.last() > Some(&b' ') => cell,
            cell => cell.trim_ascii(),
        })
    }

    #[inline(always)]
    pub(crate) fn typed(self, place: usize) -> Option<Typed> {
        *self.typed.get(place)?
    }
}
