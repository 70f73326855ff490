-- Sampled turns that are judged, but that the early warning has not seen yet.
CREATE TABLE unwatched (turn_id VARCHAR PRIMARY KEY, happened_at TIMESTAMPTZ NOT NULL);

CREATE TABLE incidents (
    id BIGINT PRIMARY KEY,
    key VARCHAR NOT NULL,
    resolved_at TIMESTAMPTZ,
    incident VARCHAR NOT NULL
);

-- Incident 0 stands for every alert.
CREATE TABLE silences (incident BIGINT PRIMARY KEY, until TIMESTAMPTZ NOT NULL, asked_by VARCHAR NOT NULL);
