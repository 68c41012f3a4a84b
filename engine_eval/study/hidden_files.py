"""The files that give a study's answers away. The guard hides them wherever it finds them."""

from engine_eval.host.hiding import HiddenFiles

STUDY = HiddenFiles(
    marks=("study.toml", "tasks"),
    names=("study.toml", "tasks", "runs", "reports", "trial", "study.db"),
)
RULES = (STUDY,)
