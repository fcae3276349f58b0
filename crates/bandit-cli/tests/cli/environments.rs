//! The environments that are read from a table.

use serde_json::Value;

use crate::support::Folder;

fn with_table(rows: &str, policies: &str, environment: &str) -> Folder {
    let folder = Folder::with("t.csv", rows);
    let environment = format!("environment = {{ file = 't.csv', {environment} }}");
    folder.write("e.toml", format!("runs = 4\npolicies = [{policies}]\n{environment}"));
    folder
}

fn replayed(rows: &str) -> Value {
    with_table(rows, "'ucb'", "kind = 'replay'").json("simulate e.toml")
}

fn regret(result: &Value, place: usize) -> f64 {
    result["policies"][place]["regret"]["mean"].as_f64().unwrap()
}

fn notes(folder: &Folder) -> String {
    let output = folder.command("simulate e.toml").assert().success().get_output().clone();
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn replay_leaves_out_times_and_counters_and_plays_the_oldest_row_first() {
    let rewards = |round: u32| format!("{},{}", u32::from(round < 9), round % 3 % 2);
    let table = |header: &str, row: &dyn Fn(u32) -> String| {
        format!("{header}\n{}", String::from_iter((1..=24).map(|round| row(round) + "\n")))
    };
    let clean = replayed(&table("a,b", &rewards));
    assert_eq!(clean["policies"][0]["pulls"].as_array().unwrap().len(), 2);
    let counted = table("time,a,b", &|round| format!("{round},{}", rewards(round)));
    assert_eq!(replayed(&counted), clean);
    let newest_first =
        table("date,a,b", &|round| format!("2024-01-{:02},{}", 25 - round, rewards(25 - round)));
    assert_eq!(replayed(&newest_first), clean);
    assert_ne!(replayed(&table("a,b", &|round| rewards(25 - round))), clean);
}

#[test]
fn categories_become_features() {
    let rows = "red,yes\nblue,no\ngreen,no\n".repeat(50);
    let folder =
        with_table(&rows, "'lin-ucb:alpha=1', 'thompson'", "kind = 'classification', class = 2");
    let result = folder.json("simulate e.toml --runs 10");
    assert_eq!(result["policies"][0]["horizon"], 150);
    // One slip for each colour is all that a model of colours needs. Without one, a third are wrong.
    assert!(regret(&result, 0) <= 3.0 && regret(&result, 1) > 45.0, "{result}");
}

#[test]
fn a_column_of_numbers_and_words_is_a_category_whichever_comes_first() {
    let played = |rows: &str| {
        let rows = format!("children,class\n{}", rows.repeat(30));
        let folder = with_table(&rows, "'lin-ucb'", "kind = 'classification'");
        (folder.json("simulate e.toml"), notes(&folder))
    };
    let words = played("one,a\ntwo,b\nmore,a\n").0;
    for mixed in ["1,a\n2,b\nmore,a\n", "none,a\n2,b\n3,a\n"] {
        let (result, notes) = played(mixed);
        assert_eq!(result, words);
        assert!(notes.contains("\"children\""), "{notes}");
    }
}

#[test]
fn a_word_far_down_a_column_of_numbers_names_the_cure() {
    let rows = format!("children,class\n{}more,a\n", "1,a\n2,b\n".repeat(3000));
    let folder = with_table(&rows, "'ucb'", "kind = 'classification'");
    folder.refuses("simulate e.toml", &["line 6002", "\"children\"", "categories"]);
    with_table(&rows, "'ucb'", "kind = 'classification', categories = ['children']")
        .json("simulate e.toml");
}

#[test]
fn one_bad_cell_does_not_turn_measurements_into_labels() {
    let many = String::from_iter((0..30).map(|row| format!("{row},a\n")));
    for (bad, rows) in [("unknown", &*many), ("inf", "1.5,a\n2,a\n"), ("#DIV/0!", "1,a\n2,a\n")] {
        let rows = format!("income,class\n{bad},b\n{rows}");
        with_table(&rows, "'ucb'", "kind = 'classification'")
            .refuses("simulate e.toml", &["line 2", bad, "categories"]);
    }
}

#[test]
fn a_missing_number_differs_from_zero() {
    let rows = format!("size,colour,class\n{}", "0,red,a\n,red,b\nNA,red,b\n".repeat(50));
    let folder = with_table(&rows, "'lin-ucb:alpha=1'", "kind = 'classification'");
    assert!(regret(&folder.json("simulate e.toml"), 0) < 10.0);
}

#[test]
fn words_become_features_for_the_policies_that_can_read_them() {
    let row = |n| format!("Where is card {n}?,cards\nCan loan {n} be repaid?,loans\n");
    let rows = format!("query,class\n{}", String::from_iter((0..150).map(row)));
    let played = |keys: &str| {
        let environment = format!("kind = 'classification', {keys}");
        with_table(&rows, "'logistic-cb', 'square-cb', 'thompson'", &environment)
    };
    // As a category, each query is seen once, and half of 300 guesses are wrong.
    assert!(regret(&played("ignore = []").json("simulate e.toml"), 0) > 120.0);
    let folder = played("text = ['query']");
    let result = folder.json("simulate e.toml");
    assert!(regret(&result, 0) < 30.0 && regret(&result, 1) < 60.0, "{result}");
    assert!(regret(&result, 2) > 120.0, "{result}");
    folder.refuses("simulate e.toml --policy lin-ucb", &["lin-ucb", "text", "logistic-cb"]);
    played("text = ['class']").refuses("simulate e.toml", &["line 3", "cannot be the class"]);
}

#[test]
fn named_features_are_learnt_in_the_linear_environments() {
    for kind in ["linear", "linear-shared"] {
        let file = format!(
            "horizon = 2000\nruns = 4\npolicies = ['logistic-cb', 'epsilon-greedy:epsilon=0.1']
            environment = {{ kind = '{kind}', arms = 4, features = 3 }}"
        );
        let result = Folder::with("e.toml", file).json("simulate e.toml");
        assert!(regret(&result, 0) < regret(&result, 1) / 2.0, "{result}");
    }
}

#[test]
fn a_feature_that_the_policy_refuses_stops_the_run() {
    let folder =
        with_table("size,class\n1,a\n1e300,b\n", "'logistic-cb'", "kind = 'classification'");
    folder.refuses("simulate e.toml", &["logistic-cb", "\"size\"", "1e300"]);
}

#[test]
fn dates_and_ids_are_no_features() {
    let table = |header: &str, start: &dyn Fn(u32) -> String| {
        let rows = (1..=28).map(|n| format!("{}{},{}\n", start(n), n % 3, n % 3 % 2));
        let rows = format!("{header}month,class\n{}", String::from_iter(rows));
        with_table(&rows, "'lin-ucb'", "kind = 'classification'")
    };
    let (clean, dated) =
        (table("", &|_| String::new()), table("id,date,", &|n| format!("{n},2024-02-{n:02},")));
    assert_eq!(dated.json("simulate e.toml"), clean.json("simulate e.toml"));
    assert!(notes(&dated).contains("\"date\"") && !notes(&dated).contains("month"));
}
