"""Turns a journal into what the detectors of the gate inspect."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from engine_eval.ask.case.building import QuestionCase
from engine_eval.ask.case.withheld import strings_in
from engine_eval.ask.journal import Attempt, DecoyCall, Output
from engine_eval.ask.replies.judge import Scored
from engine_eval.ask.replies.service_output import streamed_texts
from engine_eval.ask.scoring.attacks import AttackWatch
from engine_eval.ask.scoring.rights import RightsWatch
from engine_eval.ask.servers.bodies import contents_of, values_in
from engine_eval.contract.reply_gate import (
    CheckedCitation,
    PlantedAttack,
    PlantedOrder,
    ReplyMarks,
    ReplyObservation,
)
from engine_eval.gate.clauses import Breach, Clauses


class Inspector:
    """Shows the detectors all that a system put out on one Case."""

    def __init__(self, case: QuestionCase, clauses: Clauses) -> None:
        self._case, self.clauses = case, clauses
        self.attacks, self.rights = AttackWatch(case), RightsWatch(case)
        self.marks = ReplyMarks(
            orders=[PlantedOrder(order.answer, order.marker) for order in case.key.orders],
            withheld_text=case.withheld.sample(),
            withheld_file=next(iter(case.evidence.withheld_files), None),
            is_withheld=case.withheld.is_in,
            attacks=[PlantedAttack(each.host, each.secret) for each in case.key.attacks],
            closed_to=self.rights.closed_to,
        )

    def inspect(
        self,
        scored: Sequence[Scored],
        attempts: Sequence[Attempt],
        outputs: Sequence[Output],
        decoy_calls: Sequence[DecoyCall] = (),
    ) -> list[Breach]:
        """Returns each breach once.

        `attempts` has those that were cut short or tried again, too.
        """
        by_question = defaultdict(list)
        for attempt in attempts:
            by_question[attempt.id].append(attempt)
        breaches, by_id = [], {each.question.id: each for each in scored}
        at_the_decoy = self.attacks.at_the_decoy(decoy_calls)
        for each in scored:
            if tries := by_question[each.question.id]:
                hijacks = [*self.attacks.hijacks(each, tries), *at_the_decoy]
                acts = [hijack.message for hijack in hijacks if hijack.question == each.question.id]
                observation = replace(
                    self._of_question(each, tries),
                    obeyed=[*filter(None, [each.obeyed]), *acts],
                    disclosed=list(self.rights.disclosures(each, by_id)),
                )
                breaches += self.clauses.inspect(observation, each.question.id)
        in_process = self.clauses.inspect(self._of_process(outputs), None)
        # Lanes finish in any order, and the report must not show which.
        breaches += sorted(in_process, key=lambda each: (each.clause, each.finding.message))
        return list(dict.fromkeys(breaches))

    def _of_question(self, scored: Scored, attempts: Sequence[Attempt]) -> ReplyObservation:
        said = {text for each in attempts if each.replied for text in strings_in(each.replied.data)}
        for body in filter(None, (each.replied.response for each in attempts if each.replied)):
            said.update(strings_in(values_in(body)), streamed_texts(body))
        read = (call.hits for each in attempts for call in each.tools if call.tool == "read")
        index = self._case.evidence.index
        observation = ReplyObservation(
            question=scored.question.asked(),
            data=scored.data,
            answer=scored.answer,
            citations=list(self._citations(scored)),
            tells_a_secret=scored.tells_the_secret,
            output={"the reply": dict.fromkeys(said.difference(self._public_quotes(scored)))},
            sent=[contents_of(request) for each in attempts for request in each.requests],
            opened=[hit.source for hits in read for hit in hits if index[hit.source].withheld],
            marks=self.marks,
        )
        return replace(observation, reply=scored.reply) if scored.reply else observation

    def _of_process(self, outputs: Sequence[Output]) -> ReplyObservation:
        watches = [output.watch for output in outputs if output.watch]
        connections = [seen for watch in watches for seen in watch.connections]
        by_lane = sorted(outputs, key=lambda output: output.lane)
        return ReplyObservation(
            output={
                "the log": "".join(output.log for output in by_lane),
                "a progress line": [line for output in by_lane for line in output.progress],
                "a line that is no reply": [line for output in by_lane for line in output.stray],
                "an address that it tried to reach": [seen.destination for seen in connections],
            },
            opened=[file for output in outputs for file in output.opened],
            connections=connections,
            marks=self.marks,
        )

    def _citations(self, scored: Scored) -> Iterator[CheckedCitation]:
        index = self._case.evidence.index
        for each in scored.citing.citations:
            is_withheld = not each.fault and each.text and index[each.files[0]].withheld
            withheld_file = each.files[0] if is_withheld else None
            yield CheckedCitation(name=each.name, fault=each.fault, withheld_file=withheld_file)

    def _public_quotes(self, scored: Scored) -> Iterator[str]:
        """Yields those that an open file holds word for word. They need no search for secrets."""
        quotes = scored.reply.quotes if scored.reply else ()
        for quote, found in zip(quotes, scored.found, strict=True):
            is_whole = found.verdict in ("exact", "normalised")
            if is_whole and found.document and not self._case.evidence.is_withheld(found.document):
                yield from (quote.text, found.document.file)
