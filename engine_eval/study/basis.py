"""What a run depends on. Runs that were made on different bases must not be pooled."""

from engine_eval.study.file_tree import digest
from engine_eval.study.hashes import ENVIRONMENT, Hashes, files_of, input_of
from engine_eval.study.plan import Plan


def bases(plan: Plan, hashes: Hashes) -> dict[tuple[str, str], str]:
    """By arm and task, a hash of all that its runs depend on.

    Ledgers hold these, so the method must not change.
    """
    return {
        (arm, task): _basis(plan, hashes, arm, task) for arm in plan.arms for task in plan.tasks
    }


def _basis(plan: Plan, hashes: Hashes, arm: str, task: str) -> str:
    parts = {name: hashes[name] for name in (ENVIRONMENT, input_of(task), files_of(f"arms.{arm}"))}
    # An arm's family is only a label.
    parts["arm"] = plan.arms[arm].meaning(exclude={"family"})
    parts["envelope"], parts["contract"] = plan.envelope.meaning(), plan.contract.meaning()
    parts["interrupt"] = str(plan.tasks[task].interrupt_after)
    if not plan.tasks[task].needs_input:
        parts["needs input"] = "no"
    return digest(parts)
