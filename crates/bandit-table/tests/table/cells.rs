//! Numbers and dates whose meaning depends on their column.

use bandit_table::{Column, Input, Result, Role};

use crate::support::{format, refused, text};

fn numbers(input: Input) -> Result<Vec<f64>> {
    input.open(&["x"])?.sample().map(|row| row.number(Column(0))).collect()
}

fn days(input: Input) -> Result<Vec<String>> {
    let table = input.open(&["x"])?;
    table.sample().map(|row| Ok(row.time(Column(0))?.strftime("%F").to_string())).collect()
}

#[test]
fn a_column_has_one_currency() {
    assert_eq!(numbers(text("x\n$12.50\n0\n\"$1,200\"\nY")).unwrap(), [12.5, 0.0, 1200.0, 1.0]);
    refused(numbers(text("x\n$1\n€1")), &["line 3", "mixes $ and €"]);
}

#[test]
fn three_decimals_beside_whole_numbers_are_ambiguous() {
    for doubtful in ["x\n1.200\n950", "x\n1.234\n-3", "x\n1.200\n0", "x\n€1.200\n€45"] {
        refused(numbers(text(doubtful)), &["line 2", "--decimal"]);
    }
    for others in ["1.350", "0\n2.345", "950\n0.5", "950\n1300"] {
        assert_eq!(numbers(text(format!("x\n1.200\n{others}"))).unwrap()[0], 1.2);
    }
    let mut late = text(format!("x\n{}1.200", "45\n".repeat(6000))).open(&[]).unwrap();
    refused(late.for_each_row(|row| row.number(Column(0)).map(drop)), &["line 6002", "--decimal"]);
}

#[test]
fn a_number_can_be_the_marker() {
    let input = text("x\n1\n-999").with_format(format(r#"{"missing": ["-999"]}"#));
    refused(numbers(input), &["line 3", "marks a missing value"]);
}

#[test]
fn one_clear_date_or_a_flag_settles_a_column() {
    assert_eq!(days(text("x\n01/02/2024\n13/02/2024")).unwrap(), ["2024-02-01", "2024-02-13"]);
    refused(days(text("x\n01/02/2024")), &["line 2", "1 February 2024 or 2 January", "--dates"]);
    let told = text("x\n01/02/2024").with_format(format(r#"{"dates": "mdy"}"#));
    assert_eq!(days(told).unwrap(), ["2024-01-02"]);
}

#[test]
fn a_spreadsheets_day_numbers_are_dates_in_a_column_of_dates() {
    let table = text("date,x\n45376.5,45376.5").open(&[]).unwrap();
    let times = [0, 1].map(|place| table.sample().next().unwrap().time(Column(place)).unwrap());
    assert_eq!(
        times.map(|time| time.to_string()),
        ["2024-03-25T12:00:00Z", "1970-01-01T12:36:16.5Z"]
    );
}

#[test]
fn roles_follow_names_and_cells() {
    let table = ",when,ts,day,shop_id,sales,code,note\n0,1 May 2024,1714521600,Mon,7,1714521600,3,\n\
                 1,2 May 2024,1714608000,Tue,7,NA,x,";
    let table = text(table).open(&["when"]).unwrap();
    let roles: Vec<_> = (0..8).map(|place| table.role(Column(place))).collect();
    use Role::{Counter, Empty, Id, Number, Text, Time};
    assert_eq!(roles, [Id, Time, Time, Counter, Id, Number, Text, Empty]);
}
