CREATE TABLE bandit_schema (version BIGINT NOT NULL);

CREATE TABLE bandit_experiments (
    id BIGINT NOT NULL PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    version BIGINT NOT NULL, -- A hash of all its saves.
    logged BIGINT NOT NULL -- How many decisions have been closed, pruned ones too.
);

-- The policy, the settings, the rules and the arms, as JSON that is cut into parts.
CREATE TABLE bandit_states (
    experiment BIGINT NOT NULL,
    position BIGINT NOT NULL, -- Orders the states and the updates.
    part BIGINT NOT NULL,
    version BIGINT, -- This and the checksum are in the last part only.
    checksum BIGINT,
    json TEXT NOT NULL,
    PRIMARY KEY (experiment, position, part)
);

-- Each batch of decisions that was learnt without saving the whole state.
CREATE TABLE bandit_updates (
    experiment BIGINT NOT NULL,
    position BIGINT NOT NULL,
    version BIGINT NOT NULL, -- The hash of the JSON, seeded with the version before it.
    json TEXT NOT NULL,
    PRIMARY KEY (experiment, position)
);

-- The arms in service, so that a reward needs no copy of the policy.
CREATE TABLE bandit_arms (
    experiment BIGINT NOT NULL,
    arm BIGINT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (experiment, arm)
) /*WITHOUT ROWID*/;

-- Each process that has made decisions. It numbers them by itself.
CREATE TABLE bandit_workers (
    experiment BIGINT NOT NULL,
    worker BIGINT NOT NULL,
    closed_below BIGINT NOT NULL, -- One more than the highest number that has been closed.
    PRIMARY KEY (experiment, worker)
) /*WITHOUT ROWID*/;

CREATE TABLE bandit_pending (
    experiment BIGINT NOT NULL,
    worker BIGINT NOT NULL, -- With the number and the stamp, this is the decision's id.
    number BIGINT NOT NULL,
    stamp BIGINT NOT NULL,
    drawn_by BIGINT, -- The process. Under an index policy all share one `worker`.
    time BIGINT NOT NULL, -- Nanoseconds.
    arm BIGINT, -- Null for a candidate that came with the request.
    reward DOUBLE PRECISION,
    reward_keys TEXT, -- The hashes of the keys of the rewards that were added up.
    entry TEXT NOT NULL, -- JSON: all else that learning and the log need.
    PRIMARY KEY (experiment, worker, number)
) /*WITHOUT ROWID*/;

-- Every row meets the condition. It is there so that only queries which state it use this index.
CREATE INDEX bandit_pending_by_time ON bandit_pending (experiment, time, worker, number)
WHERE time >= 0;

CREATE TABLE bandit_log (
    experiment TEXT NOT NULL,
    position BIGINT NOT NULL,
    id TEXT NOT NULL,
    time DOUBLE PRECISION NOT NULL,
    arm TEXT NOT NULL,
    reward DOUBLE PRECISION,
    propensity DOUBLE PRECISION,
    "user" TEXT,
    period BIGINT,
    offered BIGINT,
    eligible TEXT,
    least_propensity DOUBLE PRECISION,
    page TEXT,
    slot BIGINT,
    features TEXT,
    PRIMARY KEY (experiment, position)
) /*WITHOUT ROWID*/;
