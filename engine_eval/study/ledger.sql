-- The first row is the freeze; each later one is an amendment. `grader` holds its hash, prompt and rubric.
CREATE TABLE freezes (
    at TEXT DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')), reason TEXT, changed TEXT, hashes TEXT, plan TEXT, grader TEXT
);
-- `basis` is a hash of all that the run depends on. The cell's last run on the basis in force stands.
CREATE TABLE assignments (run TEXT PRIMARY KEY, arm TEXT, task TEXT, repeat INTEGER, split TEXT, basis TEXT);
CREATE TABLE attempts (
    run TEXT, number INTEGER, at TEXT DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')), status TEXT, execution TEXT,
    PRIMARY KEY (run, number)
);
-- A run that an amended oracle judged again has several; the last one stands.
CREATE TABLE evaluations (run TEXT, attempt INTEGER, oracle_hash TEXT, receipt TEXT, hash TEXT);
CREATE TABLE interventions (at TEXT DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')), run TEXT, minutes REAL, note TEXT);
-- `subject` is a hash of all that the outcome depends on.
CREATE TABLE validations (task TEXT, subject TEXT, outcome TEXT);
CREATE TABLE grades (run TEXT, grader_hash TEXT, accept INTEGER, score REAL);
