import multiprocessing
import pickle
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import online_bandits as ob
import pandas as pd
import pytest

RATES = {"a": 0.1, "b": 0.3, "c": 0.02}


def serve(live, seed, visits=60):
    rng, clicks = np.random.default_rng(seed), 0
    for visit in range(visits):
        decision = live.decide(now=visit)
        if rng.random() < RATES[decision.arm]:
            clicks += live.reward(decision.id, 1, now=visit) == "counted"
    return clicks


def test_threads_and_forked_workers_share_one_experiment(place):
    live = ob.Experiment.open(*place, arms=["a", "b"], window=600)
    clicks = serve(live, 0)
    fork = multiprocessing.get_context("fork")
    counted = fork.Queue()
    workers = [
        fork.Process(target=lambda seed=seed: counted.put(serve(live, seed))) for seed in (1, 2)
    ]
    with ThreadPoolExecutor(2) as threads:
        served = [threads.submit(serve, live, seed) for seed in (3, 4)]
        for worker in workers:
            worker.start()
        clicks += sum(each.result() for each in served) + sum(
            counted.get(timeout=60) for _ in workers
        )
    assert (live.pending, live.expire(now=1000), live.expire(now=1000)) == (300, 300, 0)
    log = pd.DataFrame(pickle.loads(pickle.dumps(live)).log())
    assert (log["id"].nunique(), log["reward"].sum()) == (300, clicks)
    assert sum(count for count, _ in live.summary().values()) == 300
    assert clicks > 20


def test_a_week_of_traffic_with_changes_reaches_the_analyses(bandits, place):
    live = ob.Experiment.open(*place, policy="pooled-thompson", arms=["a", "b"], window=600)
    live.set_floor(0.1)
    rng = np.random.default_rng(1)
    for day in range(7):
        now = 1.74e9 + 86_400 * day
        if day == 3:
            live.add_arm("c")
            assert live.shares()["c"] <= 1 / 3 + 1e-9
        for decision in live.decide_many(rng.integers(10**6, size=400).tolist(), now=now):
            if rng.random() < RATES[decision.arm]:
                live.reward(decision.id, 1, now=now + 60)
        live.expire(now=now + 600)
    assert ob.allocate(live).verdict.leader == "b"
    expected = bandits("evaluate", place[0], "--experiment", place[1], "--target", "arm:c")
    for data in (live, live.log(), pd.DataFrame(live.log())):
        assert ob.evaluate(data, target="arm:c").to_dict() == expected
    assert expected["rows_left_to_log"] == 1200


def test_a_contextual_experiment_learns_from_its_log_and_starts_the_next(place):
    live = ob.Experiment.open(*place, policy="logistic-cb", arms=["jazz", "rock"], window=60)
    contexts = [{"city": city} for city in ["Oslo", "Lima"] * 300]
    for context, decision in zip(
        contexts, live.decide_many([None] * 600, contexts, now=0), strict=True
    ):
        if (context["city"] == "Oslo") == (decision.arm == "jazz"):
            live.reward(decision.id, 1, now=1)
    live.expire(now=60)
    policy = ob.learn(live).to_policy()
    second = ob.Experiment.open(place[0], place[1] + "-2", policy=policy, window=60)
    assert second.shares({"city": "Lima"})["rock"] > 0.9


def test_pages_sums_and_linear_models(place):
    live = ob.Experiment.open(
        *place,
        policy="lin-ucb",
        features=2,
        shared=True,
        arms=3,
        window=60,
        sum_rewards=True,
        reward_range=(0, 100),
    )
    first, second = live.decide_top(2, {"2": [1, 0], "0": [0, 1]}, user=7, now=0)
    assert {first.arm, second.arm} == {"0", "2"}
    receipts = [
        live.reward(first.id, value, key=key, now=1)
        for value, key in [(1, "x"), (40, "y"), (40, "y")]
    ]
    assert receipts == ["counted", "counted", "duplicate"]
    live.expire(now=60)
    log = live.log()
    assert (log["reward"], log["slot"], log["user"]) == ([41, 0], [1, 2], ["7", "7"])


def test_a_batch_of_rewards_counts_all_but_those_refused(place):
    live = ob.Experiment.open(*place, arms=["a", "b"], window=60)
    first, second, third = (each.id for each in live.decide_many([None] * 3, now=0))
    ids = [first, "nonsense", second, first, third]
    outcomes = live.reward_many(ids, np.array([1, 1, 2, 1, 0.5]), now=1)
    kinds = [each if isinstance(each, str) else type(each) for each in outcomes]
    assert kinds == ["counted", KeyError, ValueError, "duplicate", "counted"]
    live.expire(now=60)
    assert live.log()["reward"] == [1, 0, 0.5]


def test_a_served_file_cannot_be_opened_again_in_the_same_process(tmp_path):
    path = tmp_path / "live.db"
    live = ob.Experiment.open(path, "headlines", arms=["a", "b"], window=60)
    live.decide(now=0)
    for call in [
        lambda: sqlite3.connect(path),
        lambda: sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True),
        lambda: shutil.copy(path, tmp_path / "copy.db"),
    ]:
        with pytest.raises(OSError, match="locks"):
            call()
    sqlite3.connect(tmp_path / "other.db").close()
    del live
    sqlite3.connect(path).close()


def test_refusals_name_their_cause(place):
    live = ob.Experiment.open(*place, arms=["a", "b"], window=60)
    decision = live.decide(now=0)
    for call, error, words in [
        (lambda: ob.Experiment.open(*place, arms=["a"], window=61), ValueError, "window"),
        (
            lambda: ob.Experiment.open(*place, policy="ucb", arms=["a"], window=60),
            ValueError,
            "ucb",
        ),
        (lambda: ob.Experiment.open(*place, arms=["a"]), TypeError, "window"),
        (lambda: ob.Experiment.open(place[0], "other"), KeyError, "other"),
        (lambda: ob.Experiment.open("/no/such/folder/live.db", "x"), OSError, "reached"),
        (lambda: live.reward("nonsense", 1), KeyError, "id"),
        (lambda: live.reward(decision.id, 1, now=61), KeyError, "closed"),
        (lambda: live.reward(decision.id, 2, now=1), ValueError, "2"),
        (lambda: live.decide(now=float("nan")), ValueError, "now"),
        (lambda: live.decide(user=float("nan")), TypeError, "user"),
        (lambda: live.decide(eligible=["z"]), KeyError, "z"),
    ]:
        with pytest.raises(error, match=words):
            call()
    assert live.pending == 1
