"""Times the Python package beside its peers, from plain Python loops, and prints a Markdown table.

usage: python benches/python_peers.py PATH_TO_BANDITS

It needs a release build of the package, and pandas, polars, pyarrow, river, mabwiser,
bayesianbandits and vowpalwabbit.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib import import_module

# Every contender gets one thread, which NumPy reads when it is first imported.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", POLARS_MAX_THREADS="1")

import numpy as np
import online_bandits as ob

# The peers have no type information.
bayesian, mab, vw = map(import_module, ["bayesianbandits", "mabwiser.mab", "vowpalwabbit"])
river_bandit, river_proba = map(import_module, ["river.bandit", "river.proba"])
polars = import_module("polars")

LAPS, ARMS, FEATURES, ROWS = 5, 10, 16, 100_000
rng = np.random.default_rng(1)
MEANS = [arm / 100 for arm in range(1, 21)]
DRAWS = rng.random(ROWS).tolist()
CONTEXTS = rng.normal(size=(ROWS, FEATURES))
PAYOFFS = (CONTEXTS @ rng.normal(size=(FEATURES, ARMS)) > 0).astype(float)
LOGGED = rng.integers(ARMS, size=ROWS)
REWARDS = PAYOFFS[np.arange(ROWS), LOGGED]

# It does its set-up, and returns the work to time with that work's number of steps.
Contender = Callable[[], tuple[Callable[[], object], int]]


def ours_plain(spec: str) -> Contender:
    def prepare() -> tuple[Callable[[], object], int]:
        policy = ob.Policy(spec, len(MEANS), seed=1)

        def loop() -> None:
            for draw in DRAWS:
                choice = policy.select()
                policy.update(choice, draw < MEANS[choice.arm])

        return loop, ROWS

    return prepare


def river_plain(make: Callable[[], object]) -> Contender:
    def prepare() -> tuple[Callable[[], object], int]:
        policy, arms, draws = make(), list(range(len(MEANS))), DRAWS[:20_000]
        pull, update = policy.pull, policy.update  # type: ignore[attr-defined]

        def loop() -> None:
            for draw in draws:
                arm = pull(arms)
                update(arm, draw < MEANS[arm])

        return loop, len(draws)

    return prepare


def ours_contextual() -> tuple[Callable[[], object], int]:
    policy = ob.Policy("lin-ucb", ARMS, features=FEATURES, seed=1)
    rows = list(zip(CONTEXTS, PAYOFFS.tolist(), strict=True))

    def loop() -> None:
        for context, payoffs in rows:
            choice = policy.select(context)
            policy.update(choice, payoffs[choice.arm])

    return loop, ROWS


def vw_contextual() -> tuple[Callable[[], object], int]:
    workspace = vw.Workspace(f"--cb_explore {ARMS} --quiet")
    # Its lines are written beforehand, and its arm is the likeliest: both in its favour.
    lines = [
        "| " + " ".join(f"{i}:{x:.4f}" for i, x in enumerate(row)) for row in CONTEXTS[:20_000]
    ]
    rows = list(zip(lines, PAYOFFS.tolist(), strict=False))

    def loop() -> None:
        for line, payoffs in rows:
            shares = workspace.predict(line)
            arm = shares.index(max(shares))
            workspace.learn(f"{arm + 1}:{-payoffs[arm]}:{shares[arm]} {line}")

    return loop, len(rows)


def ours_columns(predicts: bool) -> Contender:
    def prepare() -> tuple[Callable[[], object], int]:
        policy = ob.Policy("lin-ucb", ARMS, features=FEATURES, alpha=1, seed=1)
        if not predicts:
            return lambda: policy.partial_fit(LOGGED, REWARDS, CONTEXTS), ROWS
        policy.partial_fit(LOGGED, REWARDS, CONTEXTS)
        return lambda: policy.predict(CONTEXTS), ROWS

    return prepare


def mabwiser_columns(predicts: bool) -> Contender:
    def prepare() -> tuple[Callable[[], object], int]:
        policy = mab.MAB(list(range(ARMS)), mab.LearningPolicy.LinUCB(alpha=1))
        if not predicts:
            return lambda: policy.fit(LOGGED, REWARDS, CONTEXTS), ROWS
        policy.fit(LOGGED, REWARDS, CONTEXTS)
        return lambda: policy.predict(CONTEXTS), ROWS

    return prepare


def bayesian_columns(predicts: bool) -> Contender:
    def prepare() -> tuple[Callable[[], object], int]:
        arms = [bayesian.Arm(arm, learner=bayesian.NormalRegressor(1, 1)) for arm in range(ARMS)]
        agent = bayesian.ContextualAgent(arms, bayesian.ThompsonSampling())

        def fit() -> None:
            for arm in range(ARMS):
                rows = arm == LOGGED
                agent.select_for_update(arm).update(CONTEXTS[rows], REWARDS[rows])

        if not predicts:
            return fit, ROWS
        fit()
        return lambda: agent.pull(CONTEXTS), ROWS

    return prepare


def ours_simulate() -> tuple[Callable[[], object], int]:
    return lambda: ob.simulate(
        means=MEANS, policies="thompson", horizon=ROWS, runs=200, threads=1
    ), 200 * ROWS


def command_simulate() -> tuple[Callable[[], object], int]:
    flags = f"--means {','.join(map(str, MEANS))} --policy thompson --horizon {ROWS} --runs 200 --threads 1"
    line = [sys.argv[1], "simulate", *flags.split()]
    return lambda: subprocess.run(line, check=True, capture_output=True), 200 * ROWS


def race_tables(folder: str) -> None:
    """A data frame may take half as long again as its CSV file, which needs no converting."""
    rows = 10 * ROWS
    users = rng.integers(rows // 2, size=rows)
    log = polars.DataFrame(
        {
            "time": np.datetime64("2025-01-01", "ms") + 1000 * np.arange(rows),
            "user": [f"u{user}" for user in users],
            "arm": np.array(["A", "B", "C"])[users % 3],
            "reward": (rng.random(rows) < 0.1).astype(int),
        }
    )
    log.write_csv(f"{folder}/log.csv")

    def allocate(data: object) -> Contender:
        return lambda: (lambda: ob.allocate(data), rows)

    for library, frame in [("pandas", log.to_pandas()), ("polars", log)]:
        name = f"`allocate` from {library}, for each of a million rows with users"
        race(name, 0.67, allocate(frame), {"its CSV file": allocate(f"{folder}/log.csv")})


def microseconds(contender: Contender) -> float:
    work, steps = contender()
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) / steps * 1e6


def race(name: str, target: float, ours: Contender, peers: dict[str, Contender]) -> None:
    """The laps alternate, so that noise falls on all alike. The fastest peer counts."""
    laps = [[microseconds(each) for each in (ours, *peers.values())] for _ in range(LAPS)]
    our_time, *times = (statistics.median(column) for column in zip(*laps, strict=True))
    their_time, peer = min(zip(times, peers, strict=True))
    ratio = their_time / our_time
    print(f"| {name} | {our_time:.3g} | {peer} | {their_time:.3g} | {ratio:.3g}× | {target}× |")


def main() -> None:
    print(
        "| work | our µs | fastest peer | its µs | speed-up | target |\n|---|--:|---|--:|--:|--:|"
    )
    for name, spec, target, make in [
        (
            "Thompson",
            "thompson",
            50,
            lambda: river_bandit.ThompsonSampling(river_proba.Beta(), seed=1),
        ),
        ("UCB", "ucb", 20, lambda: river_bandit.UCB(delta=1, seed=1)),
        (
            "ε-greedy",
            "epsilon-greedy:epsilon=0.1",
            10,
            lambda: river_bandit.EpsilonGreedy(0.1, seed=1),
        ),
    ]:
        race(f"a step of {name}, 20 arms", target, ours_plain(spec), {"river": river_plain(make)})
    race(
        "a step of LinUCB, 10 arms, 16 features",
        10,
        ours_contextual,
        {"Vowpal Wabbit": vw_contextual},
    )
    for name, predicts in [("fitting", False), ("predicting", True)]:
        peers = {
            "MABWiser": mabwiser_columns(predicts),
            "bayesianbandits": bayesian_columns(predicts),
        }
        race(f"{name}, for each of 100,000 rows", 2, ours_columns(predicts), peers)
    race("`simulate`, for each round", 0.95, ours_simulate, {"the command": command_simulate})
    with tempfile.TemporaryDirectory() as folder:
        race_tables(folder)


if __name__ == "__main__":
    main()
