"""Compares arms on the same tasks, under a plan that is frozen before the first run.

Start at `commands`. It opens the study's `folder` with its `plan`, tries the oracles in
`validation`, and starts the `runner`. That makes each `attempt` in a `sandbox`, calls the `oracle`,
and stores `receipts` in the `ledger`. `report_writer` turns the ledger into `endpoints` and a
report.
"""
