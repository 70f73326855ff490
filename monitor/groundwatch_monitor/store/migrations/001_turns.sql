CREATE TABLE facts (name VARCHAR PRIMARY KEY, value VARCHAR NOT NULL);

-- Sampled and thumbs-down turns. The score columns are null until the turn is judged.
CREATE TABLE turns (
    id VARCHAR PRIMARY KEY,
    conversation_id VARCHAR NOT NULL,
    happened_at TIMESTAMPTZ NOT NULL,
    point DOUBLE NOT NULL,
    -- Null for a turn that was fetched only for its thumbs-down.
    sample_rate DOUBLE,
    question_key VARCHAR NOT NULL,
    tags MAP(VARCHAR, VARCHAR) NOT NULL,
    content_hash UBIGINT NOT NULL,
    turn VARCHAR,
    status VARCHAR,
    faithfulness DOUBLE,
    contradicted BOOLEAN,
    judge VARCHAR,
    route VARCHAR,
    scored_at TIMESTAMPTZ,
    score VARCHAR
);

CREATE TABLE pending (
    turn_id VARCHAR PRIMARY KEY,
    happened_at TIMESTAMPTZ NOT NULL,
    point DOUBLE NOT NULL,
    sampled BOOLEAN NOT NULL,
    -- Null for a turn that is judged again.
    queued_at TIMESTAMPTZ,
    -- How often the process ended while the judge had it.
    tries INTEGER NOT NULL DEFAULT 0
);

-- The positions already counted, so that a message delivered twice is counted once.
CREATE TABLE read_spans (stream VARCHAR NOT NULL, first BIGINT NOT NULL, stop BIGINT NOT NULL);

-- All turns, sampled or not, by the quarter of an hour: every time zone's days are made of those.
CREATE TABLE traffic (slot TIMESTAMPTZ PRIMARY KEY, turns BIGINT NOT NULL);

-- The same turns, and below the unreadable messages, by when they were read.
CREATE TABLE arrivals (slot TIMESTAMPTZ PRIMARY KEY, turns BIGINT NOT NULL);

CREATE TABLE reject_counts (
    slot TIMESTAMPTZ NOT NULL,
    reason VARCHAR NOT NULL,
    messages BIGINT NOT NULL,
    PRIMARY KEY (slot, reason)
);

CREATE TABLE reject_excerpts (
    day DATE NOT NULL,
    reason VARCHAR NOT NULL,
    stream VARCHAR NOT NULL,
    position BIGINT NOT NULL,
    detail VARCHAR NOT NULL,
    excerpt VARCHAR NOT NULL,
    -- Its conversation or turn, if that much could be read.
    about VARCHAR
);

CREATE TABLE days (
    day DATE PRIMARY KEY,
    first_seen_at TIMESTAMPTZ NOT NULL,
    -- A cache, set to null by whatever changes the day.
    figures VARCHAR,
    changed_at TIMESTAMPTZ,
    closed_at TIMESTAMPTZ,
    fully_read BOOLEAN NOT NULL DEFAULT false,
    breach_reported BOOLEAN NOT NULL DEFAULT false
);

CREATE TABLE spend (
    day DATE NOT NULL,
    -- 'owner', or a worker.
    spender VARCHAR NOT NULL,
    requests BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cost_usd DOUBLE NOT NULL,
    PRIMARY KEY (day, spender)
);

CREATE SEQUENCE alert_ids;
CREATE TABLE alerts (
    id BIGINT PRIMARY KEY DEFAULT nextval('alert_ids'),
    key VARCHAR NOT NULL UNIQUE,
    happened_at TIMESTAMPTZ NOT NULL,
    digest VARCHAR,
    incident BIGINT,
    alert VARCHAR NOT NULL,
    delivery VARCHAR NOT NULL,
    -- Waiting for a silence to end.
    held BOOLEAN NOT NULL DEFAULT false,
    attempts INTEGER NOT NULL DEFAULT 0,
    due_at TIMESTAMPTZ NOT NULL,
    sent_at TIMESTAMPTZ,
    error VARCHAR,
    message_id VARCHAR
);
