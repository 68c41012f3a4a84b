"""No command removes a run that reached a server, or a file that it did not write."""

import json

from engine_eval.common.folder import MARKER
from engine_eval.profile import earlier_runs


def store_trial(folder, *, reached_a_server):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).touch()
    (folder / "trial.json").write_text(json.dumps({"connections": [{"allowed": reached_a_server}]}))


def test_every_run_that_reached_a_server_is_kept_and_no_other(tmp_path):
    for costly in (True, False, True, True, False):
        store_trial(tmp_path, reached_a_server=costly)
        earlier_runs.make_room(tmp_path)
    kept = sorted(path.parent.name for path in tmp_path.rglob("trial.json"))
    assert kept == ["previous", "previous-1", "previous-2"]


def test_a_batch_is_kept_whole_and_a_users_files_stay_where_they_are(tmp_path):
    store_trial(tmp_path / "trials/a-r1", reached_a_server=False)
    store_trial(tmp_path / "trials/a-r2", reached_a_server=True)
    mine = [tmp_path / name for name in ("trials/a-r1/notes.txt", "case/questions.csv")]
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_text("Mine")
    earlier_runs.make_room(tmp_path)
    assert len(list(tmp_path.glob("previous/trials/*/trial.json"))) == 2
    assert [path.read_text() for path in mine] == ["Mine", "Mine"]
