//! What an experiment writes its findings to.

use bandit_report::{Figure, Page, Table};

use crate::check::{self, Check};

/// The findings of one experiment. Text, tables and figures appear in order, and the checks last.
///
/// Text is plain: nothing in it is read as markup.
pub(crate) struct Report<'a> {
    page: &'a mut Page,
    copy: Option<&'a mut Page>,
    quick: bool,
    findings: Findings,
}

/// What is gathered across experiments.
#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) checks: Vec<Check>,
    pub(crate) differences: Vec<String>,
}

impl<'a> Report<'a> {
    pub(crate) fn new(page: &'a mut Page, quick: bool) -> Self {
        Self { page, copy: None, quick, findings: Findings::default() }
    }

    /// Writes to a second page too, except for the table of checks.
    pub(crate) fn with_copy(self, copy: &'a mut Page) -> Self {
        Self { copy: Some(copy), ..self }
    }

    /// `full`, or `quick` under `--quick`.
    pub(crate) fn pick<T>(&self, full: T, quick: T) -> T {
        if self.quick { quick } else { full }
    }

    pub(crate) fn text(&mut self, paragraph: impl ToString) {
        self.add(|page| page.text(paragraph.to_string()));
    }

    pub(crate) fn command(&mut self, line: impl ToString) {
        self.add(|page| page.command(line.to_string()));
    }

    /// A place where we differ from a lecture. These are listed at the end of the topic, so each
    /// must make sense alone.
    pub(crate) fn difference(&mut self, paragraph: impl ToString) {
        self.findings.differences.push(paragraph.to_string());
    }

    /// A table for both the terminal and the page.
    pub(crate) fn table(&mut self, table: Table) {
        println!("{table}\n");
        self.add(|page| page.table(table.clone()));
    }

    pub(crate) fn figure(&mut self, figure: Figure) {
        self.add(|page| page.figure(figure.clone()));
    }

    pub(crate) fn check(&mut self, check: Check) {
        self.findings.checks.push(check);
    }

    pub(crate) fn finish(mut self) -> Findings {
        if !self.findings.checks.is_empty() {
            self.copy = None;
            self.table(check::table(&self.findings.checks));
        }
        self.findings
    }

    fn add(&mut self, block: impl Fn(&mut Page) -> &mut Page) {
        block(self.page);
        if let Some(copy) = &mut self.copy {
            block(copy);
        }
    }
}
