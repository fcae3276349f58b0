use bandit_sim::drift::Changing;
use bandit_sim::{Bernoulli, Job, Records, Simulation};
use serde_json::{Value, json};

use crate::players::{InTurn, fixed, win_stay};

fn job(seed: u64, means: &[f64]) -> Job<'static> {
    let plan = Simulation::new(300, 20, seed).unwrap().with_checkpoints(3).unwrap();
    Job::new(&plan, win_stay(means.len()), Bernoulli::new(means).unwrap()).unwrap()
}

fn play(job: &Job, numbers: impl IntoIterator<Item = u64>) -> Records {
    job.records(numbers, &|_| ()).unwrap()
}

const MEANS: [f64; 3] = [0.13, 0.57, 0.61];

#[test]
fn saved_shards_merge_to_the_numbers_of_one_process() {
    let job = job(1, &MEANS);
    let shards = [2, 0, 20, 1].map(|first| {
        let saved = serde_json::to_string(&play(&job, (first..20).step_by(3))).unwrap();
        serde_json::from_str::<Records>(&saved).unwrap()
    });
    let merged = shards.into_iter().reduce(|all, shard| all.merge(shard).unwrap()).unwrap();
    assert_eq!(merged.summary().unwrap(), job.run().unwrap());
}

#[test]
fn missing_runs_are_named() {
    let records = play(&job(1, &MEANS), (0..19).rev().filter(|&number| number != 4));
    assert_eq!(records.missing().collect::<Vec<_>>(), [4, 19]);
    let refusal = records.summary().unwrap_err().to_string();
    assert_eq!(refusal, "invalid records: they lack 2 of 20 runs, first run 4");
}

#[test]
fn repeated_and_foreign_runs_are_refused() {
    let ours = job(1, &MEANS);
    let first_half = || play(&ours, 0..10);
    assert!(first_half().merge(play(&ours, 9..20)).unwrap_err().to_string().contains("run 9"));
    assert!(first_half().merge(play(&job(2, &MEANS), 10..20)).is_err());
    assert!(first_half().merge(play(&job(1, &MEANS[..2]), 10..20)).is_err());
    assert!(ours.records([3, 3], &|_| ()).is_err());
    assert!(ours.records(0.., &|_| ()).is_err());
}

#[test]
fn records_of_another_policy_setting_or_environment_are_refused() {
    let ours = job(1, &MEANS);
    let pulling = |arm| Job::new(ours.simulation(), fixed(3, arm), Bernoulli::new(MEANS).unwrap());
    let merged = |a: &Job, b: &Job| play(a, 0..10).merge(play(b, 10..20));
    let refusal = merged(&ours, &pulling(0).unwrap()).unwrap_err().to_string();
    assert!(refusal.contains("WinStay") && refusal.contains("Fixed"), "{refusal}");
    assert!(merged(&pulling(0).unwrap(), &pulling(1).unwrap()).is_err());
    assert!(merged(&ours, &job(1, &[0.13, 0.57, 0.6101])).is_err());
    assert!(merged(&ours, &job(1, &MEANS)).is_ok());
    let in_turn = |last| Job::new(ours.simulation(), InTurn(last), Bernoulli::new([0.5; 2])?);
    assert!(merged(&in_turn(0).unwrap(), &in_turn(1).unwrap()).is_err(), "only the order differs");

    let labelled = |label| job(1, &MEANS).with_label(label);
    assert!(merged(&labelled("a"), &labelled("a")).is_ok());
    let refusal = merged(&labelled("a"), &labelled("b")).unwrap_err().to_string();
    assert_eq!(refusal, "invalid records: some come from a, and others from b");
}

#[test]
fn records_of_environments_that_differ_only_late_are_refused() {
    let plan = Simulation::new(50_000, 2, 1).unwrap();
    let switching_at = |round| {
        let arms = Changing::switching([[0.9, 0.1], [0.1, 0.9]], round).unwrap();
        Job::new(&plan, win_stay(2), arms).unwrap()
    };
    let merged = |round| play(&switching_at(49_000), [0]).merge(play(&switching_at(round), [1]));
    assert!(merged(49_000).is_ok() && merged(49_500).is_err());
}

#[test]
fn version_1_records_open_and_merge_with_each_other() {
    let [even, odd]: [Records; 2] = serde_json::from_str(include_str!("records-v1.json")).unwrap();
    let ours = Job::new(even.simulation(), win_stay(2), Bernoulli::new([0.2, 0.6]).unwrap());
    let refusal = even.clone().merge(play(&ours.unwrap(), [1, 3])).unwrap_err();
    assert!(refusal.to_string().contains("an earlier release"));

    let summary = odd.merge(even).unwrap().summary().unwrap();
    assert_eq!(
        summary.final_regrets,
        [0.7999999999999999, 0.39999999999999997, 0.39999999999999997, 0.39999999999999997]
    );
    assert_eq!(summary.optimal_share, None);
}

#[test]
fn damaged_records_are_refused() {
    let saved = serde_json::to_value(play(&job(1, &MEANS), 0..20)).unwrap();
    let damage: [(&str, Value); 16] = [
        ("/optimal/0/run", json!(1)),
        ("/optimal/3/counts", json!([5, 4, 6])),
        ("/optimal/3/counts", json!([0, 101, 101])),
        ("/optimal/3/counts", json!([0])),
        ("/simulation/horizon", json!(0)),
        ("/simulation/runs", json!(u64::MAX)),
        ("/simulation/checkpoints", json!([])),
        ("/simulation/checkpoints/0", json!(301)),
        ("/simulation/feedback/batch", json!(0)),
        ("/runs/0/number", json!(1)),
        ("/runs/0/number", json!(20)),
        ("/runs/5/regret", json!([1.0])),
        ("/runs", json!([])),
        ("/pulls", json!([])),
        ("/pulls/1/totals/0", json!(u64::MAX)),
        ("/pulls/1/totals", json!([4000])),
    ];
    for (path, value) in damage {
        let mut damaged = saved.clone();
        *damaged.pointer_mut(path).unwrap() = value;
        assert!(serde_json::from_value::<Records>(damaged).is_err(), "{path}");
    }
}
