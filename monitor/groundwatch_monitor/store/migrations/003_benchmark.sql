CREATE TABLE runs (
    run_id VARCHAR PRIMARY KEY,
    made_at TIMESTAMPTZ NOT NULL,
    -- The run without its questions' results, which is all that listings need.
    summary VARCHAR NOT NULL,
    results VARCHAR NOT NULL
);

-- An unfinished run's answers, and judgements of answers that may come again.
CREATE TABLE benchmark_cache (key VARCHAR PRIMARY KEY, expires_at TIMESTAMPTZ NOT NULL, value VARCHAR NOT NULL);

-- A cache of figures over several days, dropped by whatever changes one of them.
CREATE TABLE period_figures (first DATE, last DATE, figures VARCHAR NOT NULL, PRIMARY KEY (first, last));
