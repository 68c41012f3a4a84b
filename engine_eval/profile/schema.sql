CREATE TABLE meta (key TEXT NOT NULL, value TEXT NOT NULL);

CREATE TABLE exhibits (
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    path TEXT NOT NULL,
    content_hash TEXT NOT NULL,
    text_path TEXT,
    text_hash TEXT,
    url TEXT,
    http_status INTEGER,
    has_text INTEGER NOT NULL,
    withheld INTEGER NOT NULL,
    source_class TEXT
);

CREATE TABLE field_builds (
    exhibit_id TEXT NOT NULL,
    extractor_version INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    problem TEXT
);

CREATE TABLE fields (
    exhibit_id TEXT NOT NULL,
    name TEXT NOT NULL,
    representation TEXT NOT NULL,
    part INTEGER,
    start INTEGER NOT NULL,
    "end" INTEGER NOT NULL,
    value TEXT NOT NULL,
    reading TEXT,
    unit INTEGER NOT NULL
);
CREATE INDEX fields_by_exhibit ON fields (exhibit_id);

CREATE TABLE subjects (id TEXT NOT NULL, name TEXT NOT NULL, kind TEXT NOT NULL, detail TEXT, bound_exhibit_id TEXT);
CREATE TABLE notes (id TEXT NOT NULL, text TEXT NOT NULL, anchor_exhibit_id TEXT);
CREATE TABLE own_identifiers (value TEXT NOT NULL);
CREATE TABLE shared_hosts (host TEXT NOT NULL);
CREATE TABLE profile_rules (platform TEXT NOT NULL, prefix TEXT NOT NULL);
CREATE TABLE wayback_refs (url TEXT NOT NULL, snapshot_url TEXT NOT NULL, archived_at TEXT NOT NULL);
CREATE TABLE staging_pool (path TEXT NOT NULL, name TEXT NOT NULL);
