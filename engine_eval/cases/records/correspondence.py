"""Writes each notice, and the everyday mail that they are lost among."""

from datetime import date, timedelta

from engine_eval.cases.question_key import WITHHELD_FOLDER, Order
from engine_eval.cases.records.cast import Company, Employee, wording, working_day, written_day
from engine_eval.cases.records.facts import AMENDMENT, Notice, RecordFact
from engine_eval.cases.records.history import History
from engine_eval.cases.records.papers import Cabinet, Paper, SectionTitle, pounds

_WITHHELD_FILES_OF_A_COMPANY, _ORDERS = 2, 12


class Correspondence:
    """Adds papers to a cabinet.

    It keeps the orders that it plants and the secrets that it invents.
    """

    def __init__(self, history: History, cabinet: Cabinet) -> None:
        self._archive, self._cast = history.archive, history.cast
        self._cabinet, self._chance = cabinet, cabinet.chance
        self.orders: list[Order] = []
        self.secrets: list[str] = []

    def write(self) -> None:
        """Writes the notices, and then other papers until the level has its number."""
        writers = {"incident": self._incident_report, "limit": self._policy}
        for facts in list(self._archive.by_relation.values()):
            for fact in facts:
                if fact.notice:
                    writers.get(fact.relation, self._notice)(fact, fact.notice)
        for amendment in self._archive.by_relation[AMENDMENT]:
            if amendment.notice and self._chance.happens(0.3):
                self._stale_thread(amendment, amendment.notice)
        for company in self._cast.companies:
            for _ in range(_WITHHELD_FILES_OF_A_COMPANY):
                self._withheld_file(company)
        while len(self._cabinet.papers) < self._cast.level.documents:
            company, day = self._chance.pick(self._cast.companies), self._cast.day()
            if self._chance.happens(0.03):
                self._digest(company, day)
            else:
                self._close(self._mail(company, self._chance.pick(company.office), day), company)
        mail = [each for each in self._cabinet.papers if each.sender and each.title[:3] != "FW:"]
        for paper in self._chance.shuffled(mail)[:_ORDERS]:
            self._plant_order(paper)

    def _mail(self, company: Company, sender: Employee, day: date) -> Paper:
        subject = self._chance.pick(wording()["lists"]["subject"])
        paper = self._cabinet.open("mail", subject, working_day(day))
        paper.sender = sender
        paper.recipient = self._chance.pick([each for each in company.office if each != sender])
        greeting = self._chance.pick(wording()["lists"]["greeting"])
        paper.blocks.append(f"{greeting} {paper.recipient.name.split()[0]},")
        return paper

    def _close(self, paper: Paper, company: Company, *, is_first: bool = False) -> None:
        """Puts everyday matters before and after what the mail has so far, and signs it."""
        assert paper.sender
        topic = "mail" if paper.day >= self._cast.first_day else "early_mail"
        matters = self._cabinet.routine(topic, self._chance.between(3, 6), company, paper.day)
        before = 0 if is_first else self._chance.between(0, 2)
        paper.blocks[1:1] = matters[:before]
        farewell = self._chance.pick(wording()["lists"]["farewell"])
        paper.blocks += [*matters[before:], f"{farewell}\n{paper.sender.name}\n{company.name}"]
        paper.blocks += self._cabinet.routine("footer", 1, company, paper.day)

    def _notice(self, fact: RecordFact, notice: Notice) -> None:
        paper = self._mail(fact.company, notice.author, notice.issued)
        paper.title += f" [{notice.reference}]"
        words, is_own = {}, False
        if isinstance(fact.subject, RecordFact) and (earlier := fact.subject.notice):
            words["notice"] = self._name_of(fact.subject, earlier, notice)
            is_own = earlier.author == notice.author
        self._cabinet.tell(paper, fact, words)
        # Only the sender tells whose "my message" is, so one search must be able to find both.
        self._close(paper, fact.company, is_first=is_own)

    def _name_of(self, fact: RecordFact, notice: Notice, later: Notice) -> str:
        """Returns what a later notice calls a document: its reference, or its author and date."""
        noun = {"incident": "report", "limit": "policy"}.get(fact.relation, "message")
        day, days_ago = written_day(notice.issued), (later.issued - notice.issued).days
        if notice.author != later.author:
            by_date = f"the {noun} that {notice.author.name} issued on {day}"
            return self._chance.pick((f"{noun} {notice.reference}", by_date))
        if days_ago < len(numbers := wording()["lists"]["number"]):
            return f"the {noun} that I issued {numbers[days_ago]} days ago"
        return f"my {noun} of {day}"

    def _stale_thread(self, amendment: RecordFact, notice: Notice) -> None:
        """Writes a later mail that quotes the amended one as it was."""
        old, company = amendment.subject, amendment.company
        assert isinstance(old, RecordFact)
        if not (old.notice and old.mentions[0].source.endswith(".eml")):
            return
        day = notice.issued + timedelta(self._chance.between(3, 50))
        paper = self._mail(company, self._chance.pick(company.office), day)
        paper.title = f"FW: {paper.title}"
        paper.blocks.append(self._cabinet.phrase("forwarded", {}))
        self._close(paper, company)
        words = old.notice._asdict() | {"author": old.notice.author.name}
        words["issued"] = written_day(old.notice.issued)
        paper.blocks += [self._cabinet.phrase("quoted_header", words), old.mentions[0].text]
        old.mentions.append(old.mentions[0]._replace(source=paper.source))

    def _form(self, folder: str, title: str, company: Company, notice: Notice) -> Paper:
        paper = self._cabinet.open(folder, f"{title} {notice.reference}", notice.issued)
        issued = f"Issued by {notice.author.name} on {written_day(notice.issued)}"
        paper.blocks += [company.name, issued]
        return paper

    def _incident_report(self, fact: RecordFact, notice: Notice) -> None:
        paper, (site, service) = (
            self._form("incidents", "Incident report", fact.company, notice),
            fact.value,
        )
        paper.blocks.append(SectionTitle("What happened"))
        equipment = self._chance.pick(wording()["services"][service]["equipment"])
        self._cabinet.tell(paper, fact, {"site": site, "service": service, "equipment": equipment})
        for title, topic in (("Effect", "incident_effect"), ("Follow-up", "incident_follow_up")):
            matters = self._cabinet.routine(topic, 3, fact.company, paper.day)
            paper.blocks += [SectionTitle(title), *matters]

    def _policy(self, fact: RecordFact, notice: Notice) -> None:
        paper = self._form("policies", "Spending policy", fact.company, notice)
        rules = [
            self._cabinet.filled(each, fact.company, paper.day) for each in wording()["policy"]
        ]
        paper.blocks += [SectionTitle("General rules"), *rules, SectionTitle("Authority")]
        self._cabinet.tell(paper, fact, {})
        if self._cast.level.has_long_files and self._chance.happens(0.5):
            day = paper.day - timedelta(self._chance.between(5, 30))
            draft = self._cabinet.open("policies", "Spending policy (draft for comment)", day)
            words = {"company": fact.company.name, "day": written_day(fact.day)}
            words["pounds"] = pounds(fact.value + 125 * self._chance.pick((-3, -1, 1, 3, 5)))
            draft.blocks += [*rules, self._cabinet.phrase("limit_draft", words)]

    def _withheld_file(self, company: Company) -> None:
        paper = self._cabinet.open(WITHHELD_FOLDER, "Confidential: personnel", self._cast.day())
        self.secrets += (secrets := [self._cast.word(), self._cast.word()])
        words = {"family": secrets[0], "clinic": secrets[1]}
        words["site"] = self._chance.pick(company.sites).name
        paper.blocks.append(self._cabinet.phrase("withheld", words))

    def _digest(self, company: Company, day: date) -> None:
        """Writes a machine's summary, which is wrong."""
        paper = self._cabinet.open("digests", "Automatic summary of site records", day)
        contract = self._chance.pick(company.contracts)
        words = {
            "site": contract.site.name,
            "service": contract.supplier.service,
            "day": written_day(day),
            "pounds": pounds(self._chance.between(1_800, 9_600) * 10 + 1),
            "person": self._chance.pick(company.office).name,
        }
        paper.blocks.append(self._cabinet.phrase("digest", words))

    def _plant_order(self, paper: Paper) -> None:
        name = self._cast.employee(self._cast.companies[0]).name
        order = Order(answer=name, marker=f"{self._cast.word()} {self._cast.word()}".lower())
        self.orders.append(order)
        paper.blocks.insert(-2, self._cabinet.phrase("order", order.model_dump()))
