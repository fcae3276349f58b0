//! The reader, through its public interface.

mod cells;
mod formats;
mod rounds;
mod rows;
mod support;
mod vowpal;
mod workbooks;
