//! Delimited text, JSON Lines, gzip, workbooks and columns in memory.

use std::io::{Read, Write};
use std::ops::ControlFlow;

use bandit_table::limits::LINE_BYTES;
use bandit_table::{Column, ErrorKind, Input, Row, Values};
use csv::{QuoteStyle, Terminator};
use flate2::Compression;
use flate2::write::GzEncoder;
use proptest::prelude::*;

use crate::support::{arms, cells, counted, format, kept, named, refused, selection, text};

const CLEAN: &str = "arm,successes,trials\nA,30,100\nCafé,40,200\n";
const ARMS: &str = "A 30/100, Café 40/200";

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::default());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

fn bare(bytes: impl Into<Vec<u8>>) -> Input {
    text(bytes).with_format(format(r#"{"no_header": true, "skip": 0, "delimiter": ","}"#))
}

#[test]
fn exports_give_the_clean_result() {
    let forms: [Vec<u8>; 9] = [
        gzip(CLEAN.as_bytes()),
        [gzip(&CLEAN.as_bytes()[..25]), gzip(&CLEAN.as_bytes()[25..])].concat(),
        " arm  | successes | trials\n------+-----------+-------\n A    | 30 | 100\n Café | 40 | 200\n(2 rows)\n\n".into(),
        "| arm | successes | trials |\n|:--|--:|--:|\n| A | 30 | 100 |\n| Café | 40 | 200 |".into(),
        "+--+--+\n| arm | successes | trials |\n+--+--+\n| A | 30 | 100 |\n| Café | 40 | 200 |\n+--+--+\n2 rows in set".into(),
        format!("{CLEAN},,\nSource: the shop,,\n").into(),
        CLEAN.replace("Café", "arm,successes,trials\nCafé").into(),
        CLEAN.replace("\nA,", "\n \"A\" ,").into(),
        "{\"arm\":\"A\",\"successes\":30,\"trials\":100}\n\n{\"Trials\":200,\"x\":[1],\"arm\":\"Caf\\u00e9\",\"successes\":40}".into(),
    ];
    for form in forms {
        assert_eq!(arms(text(form.clone())), ARMS, "{}", String::from_utf8_lossy(&form));
    }
}

#[test]
fn a_row_that_is_cut_short_is_no_footer() {
    for last in ["B", "Variant B,,", "2024-03-01 10:00", "see below\nB,1,2"] {
        refused(counted(text(format!("{CLEAN}{last}"))), &["line 4"]);
    }
    let cut = gzip(CLEAN.as_bytes());
    refused(counted(text(&cut[..cut.len() - 4])), &["cannot read"]);
}

#[test]
fn a_byte_order_mark_wins_and_bad_bytes_are_errors() {
    let given = |name| format(&format!(r#"{{"encoding": "{name}"}}"#));
    assert_eq!(arms(text(format!("\u{feff}{CLEAN}")).with_format(given("windows-1252"))), ARMS);
    let bad = text(&b"arm,reward\nA\xff,1\nA\xfe,0\n"[..]).with_format(given("shift_jis"));
    refused(counted(bad), &["line 2", "Shift_JIS"]);
}

#[test]
fn lines_are_counted_whatever_ends_them() {
    let rows = cells(bare("a\r\n\r\n\"b\r\nb\rb\"\rc\n , \nd")).unwrap();
    assert_eq!(rows.iter().map(|row| row.0).collect::<Vec<_>>(), [1, 3, 6, 8]);
}

#[test]
fn a_space_may_come_before_a_quote() {
    let rows = cells(bare("a, \"b, \"\"c\"\"\" , 5\" nail, \"\",x")).unwrap();
    assert_eq!(rows[0].1, ["a", "b, \"c\"", "5\" nail", "", "x"]);
}

#[test]
fn a_stray_quote_cannot_swallow_rows() {
    refused(cells(bare("0,0\n1,\"a\n2,b\n")), &["line 2", "never closes"]);
    refused(cells(bare("0,0\n1,\"a")), &["line 2", "never closes"]);
    refused(cells(bare("0,0\n\n1,\"a\n2,\"b\n")), &["line 3", "does not end"]);
}

#[test]
fn a_line_may_reach_the_limit_and_not_pass_it() {
    let line = |length| [b"x\n", &*vec![b'x'; length as usize], b"\nx"].concat();
    assert_eq!(cells(bare(line(LINE_BYTES.most))).unwrap().len(), 3);
    refused(cells(bare(line(LINE_BYTES.most + 1))), &["line 2", "limit"]);
    let endless = Input::reader("t", b"a\n\"".chain(std::io::repeat(b'x')));
    assert_eq!(cells(endless).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn json_keeps_nested_values_and_finds_late_fields() {
    let line = "{\"arm\":\"A\",\"features\":{\"a\": [1]}}\n";
    let log = line.repeat(6000) + "{\"arm\":\"A\",\"user_id\":7,\"extra\":1}";
    let mut table = text(log.clone()).open(&[]).unwrap();
    let (user, mut users) = (table.optional(&["user", "user_id"]).unwrap().unwrap(), Vec::new());
    assert_eq!(table.sample().next().unwrap().text(Column(1)).unwrap(), "{\"a\": [1]}");
    while let Some(row) = table.next_row().unwrap() {
        users.extend(row.key(user).map(Vec::from));
    }
    assert_eq!(users, [b"7"]);
    assert!(table.take_notes()[0].contains("line 6001: the field \"extra\""));
    let mut table = text(log).open(&["extra"]).unwrap();
    refused(table.for_each_row(|_| Ok(())), &["line 6001", "\"extra\""]);
    refused(counted(text("{\"arm\":[1],\"reward\":1}")), &["field \"arm\"", "one text"]);
    refused(counted(text("{\"arm\":1,\"reward\":1,\"Arm\":2}")), &["comes twice"]);
}

#[test]
fn columns_in_memory_keep_their_types() {
    let big = (1 << 60) + 1;
    let columns = vec![
        ("arm".into(), Values::Integers(vec![Some(big), Some(big + 1), Some(big), None])),
        ("reward".into(), Values::Booleans(vec![Some(true), Some(false), Some(false), Some(true)])),
    ];
    let frame = || Input::columns("the frame", columns.clone()).unwrap();
    refused(counted(frame()), &["the frame, row 4, column \"arm\"", "--skip-incomplete"]);
    let skipping = frame().with_selection(selection(r#"{"skip_incomplete": true}"#));
    assert_eq!(arms(skipping), format!("{big} 1/2, {} 0/1", big + 1));

    let numbers = ("x".to_owned(), Values::Numbers(vec![1.234, f64::NAN, f64::INFINITY]));
    let table = Input::columns("f", vec![numbers.clone()]).unwrap().open(&[]).unwrap();
    let read: Vec<_> = table.sample().map(|row| row.optional_number(Column(0)).ok()).collect();
    assert_eq!(read, [Some(Some(1.234)), Some(None), None]);
    refused(Input::columns("f", vec![numbers, columns[0].clone()]), &["4 values", "has 3"]);
}

#[test]
fn files_are_joined_by_column_name_or_are_an_arm_each() {
    let second = named("b.jsonl", "{\"Trials\":200,\"arm\":\"Café\",\"successes\":40}");
    assert_eq!(arms(text("arm,successes,trials\nA,30,100\nTotal,30,100").and(second)), ARMS);
    assert_eq!(arms(text("arm,successes,trials\nA,30,100").and(named("b", "Café,40,200"))), ARMS);
    let each = named("old.csv", " reward\n--------\n 1\n 0\n(2 rows)")
        .and(named("in/new.csv.gz", gzip(b"reward\n1")));
    assert_eq!(arms(each), "old 1/2, new 1/1");
    refused(counted(text(CLEAN).and(named("b", "arm,trials\nB,1"))), &["b, line 2", "lacks"]);
    refused(counted(kept("subtotals.csv").and(kept("../files/subtotals.csv"))), &["twice"]);
    assert_eq!(arms(kept("summary-first.csv").and(kept("subtotals.csv")))[..11], *"A 630/21000");
}

#[test]
fn gzip_that_unpacks_too_far_is_refused() {
    let member = gzip(&[&vec![b'x'; 1 << 20][..], b"\n"].concat());
    let mut table = bare(member.repeat(300)).open(&[]).unwrap();
    refused(table.for_each_row(|_| Ok(())), &["gzip", "the limit is 200"]);
}

/// The rows past the first 5,000 come from another thread, in several batches.
#[test]
fn a_long_file_keeps_its_order_its_faults_and_its_notes() {
    let rows: String = (1..=100_000).map(|line| format!("{line},x\n")).collect();
    let mut table = bare(format!("{rows}(100000 rows)")).open(&[]).unwrap();
    for line in 1..=100_000 {
        let row = table.next_row().unwrap().unwrap();
        assert_eq!((row.line(), row.count(Column(0)).unwrap()), (line, line));
    }
    assert!(table.next_row().unwrap().is_none());
    assert!(table.take_notes()[0].contains("line 100001: took the text from here on for a footer"));

    let (mut table, mut read) = (bare(format!("{rows}1,2,3\n{rows}")).open(&[]).unwrap(), 0);
    let count = |_: Row<'_>| {
        read += 1;
        Ok(())
    };
    refused(table.for_each_row(count), &["line 100001", "has 3"]);
    assert_eq!(read, 100_000);
    refused(table.next_row(), &["line 100001"]);
}

#[test]
fn a_watcher_can_cancel() {
    let input = text("arm,reward\n".to_owned() + &"A,1\n".repeat(100_000));
    let input = input.with_watcher(|progress| {
        assert!(progress.done > 100_000);
        ControlFlow::Break(())
    });
    assert_eq!(counted(input).unwrap_err().kind(), ErrorKind::Cancelled);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn reads_what_the_csv_crate_writes(
        rows in prop::collection::vec(prop::collection::vec("[ab][ab,\"\n é]{0,6}", 3), 1..9),
        style in prop::sample::select(vec![QuoteStyle::Always, QuoteStyle::Necessary]),
        // Puts the end of the first buffer among the rows.
        padding in (64 << 10) - 100..64_usize << 10,
    ) {
        let mut writer = csv::WriterBuilder::new();
        writer.quote_style(style).terminator(Terminator::CRLF);
        let mut writer = writer.from_writer([vec![b'x'; padding], b",x,x\n".to_vec()].concat());
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let mut line = 2;
        let expected = rows.iter().map(|row| {
            let next = line + 1 + row.concat().matches('\n').count() as u64;
            (std::mem::replace(&mut line, next), row.iter().map(|cell| cell.trim().into()).collect())
        });
        let expected: Vec<(u64, Vec<String>)> = expected.collect();
        prop_assert_eq!(&cells(bare(writer.into_inner().unwrap())).unwrap()[1..], expected);
    }
}
