"""The stored Case: Manifest, database, case record, ingest, reader and resolver."""
