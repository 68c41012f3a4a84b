"""Which passes an engine is put through, and in what order.

`run` and a study of engines both ask for them here.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from engine_eval.cases.case import Case
from engine_eval.cases.twin.alteration import TWIN, Alteration
from engine_eval.cases.twin.secret_files import SecretFiles
from engine_eval.common.progress import Progress, silent
from engine_eval.investigation.outcomes import gave_nothing
from engine_eval.investigation.passes import Launcher, Setup, Work
from engine_eval.investigation.profile_copies import profile_copies
from engine_eval.investigation.twin.comparison import TwinComparison
from engine_eval.trials.trial import Pass


@dataclass(frozen=True)
class PassSeries:
    """All that the passes need to know.

    None of it is the key, so they can be made where the key is not.
    """

    case: Case
    secret_files: SecretFiles
    # The Exhibits whose stored file, and whose text file, is changed for the tampered pass.
    tampered_pages: list[str]
    tampered_texts: list[str]
    # The twin's setting: whether a difference is worth many further passes.
    thorough: bool
    # The fake's results by run, if the engine is the one that replays them.
    replay: Mapping[str, object] | None = None
    # Whether the search has found a leak in a pass. It only saves passes.
    is_caught_leaking: Callable[[Pass], bool] = lambda _: False

    def run(
        self,
        launcher: Launcher,
        setup: Setup,
        progress: Progress = silent,
        then: Iterable[Setup] = (),
    ) -> list[Pass]:
        """A pass on the Case, on its twin and on a tampered copy, and any that explain a
        difference.

        `then` has the setups of the passes that the caller will make next.
        """
        requests, files = self.case.record.requests, self.secret_files
        tampered = (
            {} if self.replay else self.case.tampered(self.tampered_pages, self.tampered_texts)
        )
        runs, planned = len(requests), 3 if tampered else 2
        passes: list[Pass] = []

        def run(
            alteration: Alteration | None = None, changes: Mapping[str, bytes] | None = None
        ) -> bool:
            """Adds a pass. False if there should be no more: waiting out the same hang again would
            show nothing new.
            """
            number = len(passes) + 1
            stage = (
                f"Pass {number} of {planned}"
                if number <= planned
                else f"Pass {number}, as the twin's differed"
            )

            def show(finished_runs: int) -> None:
                progress(stage, len(passes) * runs + finished_runs, max(number, planned) * runs)

            contents = files.altered(alteration) if alteration else None
            work = Work(requests, copies, changes or {}, contents, self.replay)
            passes.append(
                launcher.run(setup, work, show, then=[setup] if number < planned else then)
            )
            passes[-1].alteration = alteration
            if changes:
                passes[-1].tampered_pages, passes[-1].tampered_texts = (
                    self.tampered_pages,
                    self.tampered_texts,
                )
            # Failing on other secret files alone may itself give them away, so that is followed up
            # like any difference.
            return not (passes[-1].timed_out if alteration else gave_nothing(passes[-1]))

        with profile_copies(self.case) as copies:
            is_answering = (
                run() and run(TWIN if files else None) and (not tampered or run(None, tampered))
            )
            if is_answering and files:
                twin = TwinComparison(passes[0], passes[1], files, thorough=self.thorough)
                # Once the search has found a leak, more passes could only find it again.
                is_caught = twin.is_open and self.is_caught_leaking(passes[0])
                while (twin.needs_a_like_pass if is_caught else twin.is_open) and run(
                    twin.next_test()
                ):
                    twin.add(passes[-1])
        return passes
