-- Hashes of the ids of erased conversations and turns, so that a replay cannot bring them back.
CREATE TABLE forgotten (tombstone VARCHAR PRIMARY KEY);
