//! Splits a long file into rows on a second thread, while the caller works on the earlier rows.

use std::panic::resume_unwind;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{Builder, JoinHandle};

use crate::batch::Batch;
use crate::source::Rows;
use crate::{Error, Result};

const BATCH_BYTES: usize = 1 << 20;
/// The batches go back and forth, so this bounds how far ahead the thread reads.
const BATCHES: usize = 3;

/// If this is dropped early, the thread ends after its current batch. Nothing waits for that,
/// because a read from a pipe may never return.
pub(crate) struct ReadAhead {
    filled: Receiver<Batch>,
    spent: Sender<Batch>,
    thread: JoinHandle<Result<Vec<Error>>>,
}

impl ReadAhead {
    pub(super) fn start(mut rows: Box<dyn Rows>) -> Result<Self> {
        let ((send_filled, filled), (spent, receive_spent)) = (channel(), channel());
        let read = move || {
            for mut batch in vec![Batch::default(); BATCHES].into_iter().chain(receive_spent) {
                batch.clear();
                let has_more = batch.fill(&mut *rows, |batch| batch.size() >= BATCH_BYTES);
                if send_filled.send(batch).is_err() || !has_more? {
                    break;
                }
            }
            Ok(rows.take_notes())
        };
        Ok(Self { filled, spent, thread: Builder::new().name("bandit-table".into()).spawn(read)? })
    }

    /// Replaces `batch` with the next, and says whether there was one.
    pub(super) fn advance(&self, batch: &mut Batch) -> bool {
        let Ok(next) = self.filled.recv() else { return false };
        // The thread takes no more once it has read the last row.
        _ = self.spent.send(std::mem::replace(batch, next));
        true
    }

    /// Once there is no next batch: the notes on the rows, or the fault that ended them.
    pub(super) fn finish(self) -> Result<Vec<Error>> {
        self.thread.join().unwrap_or_else(|panic| resume_unwind(panic))
    }
}
