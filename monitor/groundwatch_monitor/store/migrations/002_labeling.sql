-- Where each turn can be read again. No key: an index on it would triple its size.
CREATE SEQUENCE batch_numbers;
CREATE TABLE turn_index (
    id_hash UBIGINT NOT NULL,
    stream VARCHAR NOT NULL,
    position BIGINT NOT NULL,
    batch BIGINT NOT NULL,
    read_at TIMESTAMPTZ NOT NULL
);

-- The latest rating of each turn.
CREATE TABLE feedback (
    turn_id VARCHAR PRIMARY KEY,
    id_hash UBIGINT NOT NULL,
    rated_at TIMESTAMPTZ NOT NULL,
    tie_break BIGINT NOT NULL,
    rating VARCHAR NOT NULL,
    category VARCHAR,
    comment VARCHAR,
    received_at TIMESTAMPTZ NOT NULL,
    -- A thumbs-down whose turn is not stored yet, how far the index was searched for it, and what that found.
    waiting BOOLEAN NOT NULL,
    searched_to BIGINT NOT NULL DEFAULT -1,
    stream VARCHAR,
    position BIGINT
);

-- A row for each reason that a turn is in the queue.
CREATE TABLE queue (
    turn_id VARCHAR NOT NULL,
    reason VARCHAR NOT NULL,
    happened_at TIMESTAMPTZ NOT NULL,
    question_key VARCHAR NOT NULL,
    -- A synthetic question has no stored turn, so it carries its own.
    proposal VARCHAR,
    skips INTEGER NOT NULL DEFAULT 0,
    holder VARCHAR,
    held_until TIMESTAMPTZ,
    closed_by BIGINT,
    PRIMARY KEY (turn_id, reason)
);

CREATE SEQUENCE label_ids;
CREATE TABLE labels (
    id BIGINT PRIMARY KEY DEFAULT nextval('label_ids'),
    turn_id VARCHAR NOT NULL,
    holder VARCHAR NOT NULL,
    labelled_at TIMESTAMPTZ NOT NULL,
    action VARCHAR NOT NULL,
    undone BOOLEAN NOT NULL DEFAULT false,
    label VARCHAR NOT NULL
);

-- The working set.
CREATE TABLE golden_questions (
    id VARCHAR PRIMARY KEY,
    question_key VARCHAR NOT NULL,
    added_at TIMESTAMPTZ NOT NULL,
    changed_at TIMESTAMPTZ NOT NULL,
    retired BOOLEAN NOT NULL DEFAULT false,
    flag VARCHAR,
    question VARCHAR NOT NULL
);

CREATE TABLE golden_versions (
    name VARCHAR PRIMARY KEY,
    number INTEGER NOT NULL,
    hash VARCHAR NOT NULL,
    frozen_at TIMESTAMPTZ NOT NULL,
    size INTEGER NOT NULL,
    replaces VARCHAR,
    questions VARCHAR NOT NULL
);

-- What each relevant passage looked like in the corpus when it was last accepted.
CREATE TABLE passage_prints (relevant_id VARCHAR PRIMARY KEY, print VARCHAR NOT NULL);

CREATE TABLE calibrations (made_at TIMESTAMPTZ NOT NULL, calibration VARCHAR NOT NULL);
