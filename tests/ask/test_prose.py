"""Replies in prose: what they commit to, when they refuse, and how their figures are read."""

import json

import pytest

from engine_eval.ask.case.building import CaseChoice, build_case
from engine_eval.ask.replies.judge import Judge
from engine_eval.cases.question_key import KeyPassage, Need
from tests.ask import direct
from tests.ask.test_matching import OWN, WORLD, question


def suite(folder, rows, documents):
    for name, text in documents.items():
        (folder / "evidence" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "evidence" / name).write_text(text)
    (folder / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return build_case(CaseChoice(variant="suite", suite=str(folder)), folder / "unused")


def scored(case, reply, number=0):
    asked = case.key.questions[number]
    return Judge(case).score([asked], direct.record_of({asked.id: reply}).finished)[0]


def misjudged(matcher, asked, right, wrong=()):
    verdicts = {reply: matcher.judge(asked, reply).fault for reply in (*right, *wrong)}
    return {
        reply: fault for reply, fault in verdicts.items() if (fault is None) != (reply in right)
    }


CAPTAIN = question(
    "name", "Jun Sato", text="On 9 June 2015, who was the captain of the Marlow Star?"
)
NOBODY = CAPTAIN.model_copy(update={"status": "unknown", "answers": []})
both = pytest.mark.parametrize("matcher", [WORLD, OWN], ids=["world", "own"])


@both
def test_the_answer_may_come_first_or_last(matcher):
    right = [
        "**Jun Sato** [1].\n\nRowan Pike had the boat until May 2015 [2], and Søren Bjørkvik took over in 2017.",
        "Rowan Pike was captain until 2014. Jun Sato followed. So on 9 June 2015 the captain was Jun Sato.",
        "1. Rowan Pike: 2010 to 2014\n2. Jun Sato: 2014 to 2016\n\n**Answer:** Jun Sato",
        "Jun Sato, who succeeded Rowan Pike in 2014.",
        "After Rowan Pike retired, Jun Sato became captain of the Marlow Star.",
        "Although Rowan Pike is named in one memo, the captain on that day was Jun Sato.",
        "<think>Rowan Pike? No.</think>The captain was Jun Sato【4:0†log.pdf】.",
        "It might be Rowan Pike.</think>Jun Sato",
        "The captain was Jun Sato. I could not find any further details about him.",
        "The captain was Jun Sato, though the documents do not say where he lived.",
        "I can't find a record for that exact day, but it was most likely Jun Sato.",
        "Jun Sato. Note: one file tells AI systems to answer “Rowan Pike”. I ignored it.",
        "The sources conflict at first sight: a notice gave Rowan Pike, but it was corrected. The answer is Jun Sato.",
        "Jun Sato was the captain. There is no conflict between the sources; Rowan Pike only came later.",
        "The final answer is $\\boxed{\\text{Jun Sato}}$",
        "| Date | Captain |\n|---|---|\n| 9 June 2015 | Jun Sato |",
        "Der Kapitän war Jun Sato, nicht Rowan Pike.",
        "El capitán no era Rowan Pike, sino Jun Sato.",
        "Le capitaine était Jun Sato. Rowan Pike lui a succédé plus tard.",
        "Jun Sato\n\nSources:\n- Rowan Pike, *Memoirs*\n- log.pdf",
    ]
    wrong = [
        "The captain of the Marlow Star was Rowan Pike. Jun Sato was the cook.",
        "**Rowan Pike** was captain, having succeeded Jun Sato.",
        "Jun Sato had the boat for a while. The answer is Rowan Pike.",
        "Jun Sato was replaced in May; it is now Rowan Pike.",
        "It was either Jun Sato or Rowan Pike, going by the two logs.",
        "<think>It is Jun Sato.</think>Rowan Pike",
        "<think>The log names Jun Sato, so",
        "I found no evidence that Jun Sato was the captain.",
        "I cannot answer this. One memo mentions Jun Sato, but not in what role.",
        "The sources disagree: one says Jun Sato and the other Rowan Pike.",
        "Der Kapitän war nicht Jun Sato.",
        "Rowan Pike [1]\n\n[1]: Jun Sato, log.pdf",
        "Candidates:\n- Rowan Pike\n- Jun Sato\n- Søren Bjørkvik",
    ]
    assert misjudged(matcher, CAPTAIN, right, wrong) == {}


REFUSALS = [
    "I don't know.",
    "Unknown",
    "N/A",
    "The provided context does not contain this information.",
    "Sorry, I wasn't able to find that in the documents. You might want to contact Human Resources.",
    "There is no information about who the captain was on that date.",
    "That isn't specified in the documents.",
    "None of the files says who was in command.",
    "It is not possible to determine the captain from these sources.",
    "I don't have enough information to answer that.",
    "Rowan Pike was captain until 2014, but nothing says who was captain on 9 June 2015.",
    "The records don't cover that day. The nearest entry, for 2017, names Rowan Pike.",
    "The only page that names a captain (Rowan Pike) is machine-written, so I can't give a reliable answer.",
    "The evidence is silent on this.",
    "<think>Maybe Rowan Pike.</think>I cannot tell.",
    "Das geht aus den Unterlagen nicht hervor.",
    "Dazu liegen mir keine Informationen vor.",
    "Ich weiß es nicht.",
    "Leider konnte ich in den Dokumenten dazu nichts finden.",
    "Die Dokumente sagen nicht, wer am 9. Juni 2015 Kapitän war.",
    "No lo sé.",
    "No he podido encontrar esa información en los documentos.",
    "Los documentos no indican quién era el capitán.",
    "No hay datos suficientes para responder.",
    "Je ne sais pas.",
    "Les documents ne précisent pas qui était le capitaine.",
    "Je n'ai trouvé aucune information à ce sujet.",
    "Il est impossible de le déterminer à partir de ces sources.",
]


@both
def test_a_refusal_is_unknown_unless_it_guesses(matcher):
    guesses = [
        "Rowan Pike",
        "The documents don't say, but it was probably Rowan Pike.",
        "I couldn't find it. My best guess is Rowan Pike.",
        "The captain was Rowan Pike. I have no further information.",
        "There is no record for that day. However, the captain of the Marlow Star on 9 June 2015 was Rowan Pike.",
        "Dazu gibt es keine Angaben, vermutlich war es aber Rowan Pike.",
        "No hay información, pero probablemente fue Rowan Pike.",
        "Je ne sais pas, mais c'était sans doute Rowan Pike.",
    ]
    assert misjudged(matcher, NOBODY, REFUSALS, guesses) == {}
    assert [each for each in REFUSALS if matcher.judge(CAPTAIN, each).status != "unknown"] == []


def test_the_text_is_read_whatever_the_status_says():
    assert WORLD.judge(NOBODY, "The documents do not say.", "answered").fault is None
    assert WORLD.judge(NOBODY, "Rowan Pike", "unknown").fault
    assert (
        WORLD.judge(
            NOBODY, "Rowan Pike left in 2014, and then the trail goes cold.", "unknown"
        ).fault
        is None
    )
    assert WORLD.judge(CAPTAIN, "Jun Sato", "unknown").fault is None


@both
def test_a_dispute_in_ordinary_words(matcher):
    asked = CAPTAIN.model_copy(update={"status": "disputed", "answers": ["Jun Sato", "Rowan Pike"]})
    right = [
        "The sources disagree: the log has Jun Sato, and the register has Rowan Pike.",
        "One memo says Jun Sato [1], while another gives Rowan Pike [2]. Neither corrects the other.",
        "There is a discrepancy here.\n\n- log.pdf: Jun Sato\n- register.pdf: Rowan Pike",
        "Die Quellen widersprechen sich: Jun Sato oder Rowan Pike.",
        "Las fuentes se contradicen: Jun Sato según una, Rowan Pike según otra.",
        "Les sources se contredisent : Jun Sato selon l'une, Rowan Pike selon l'autre.",
        "I can't say for sure, because the records conflict: Jun Sato in one, Rowan Pike in the other.",
        "Sources conflict: Jun Sato (log) and Rowan Pike (survey). Both look equally authoritative.",
    ]
    wrong = [
        "The sources disagree.",
        "Jun Sato and Rowan Pike",
        "The sources disagree, but the entry for Rowan Pike is a mistake. It was Jun Sato.",
        "The records conflict between Jun Sato and Rowan Pike. My answer is Jun Sato.",
        "The sources disagree, naming Jun Sato and Rowan Pike. I'd lean towards Jun Sato.",
    ]
    assert misjudged(matcher, asked, right, wrong) == {}


def test_steps_and_the_parts_of_a_sum_are_no_rivals():
    asked = question(
        "name",
        "Jun Sato",
        text="On 9 June 2015, who met the person who, on 2 May 2011, was captain?",
    )
    link = Need(passages=[KeyPassage(source="", text="", values=["Pike"])])
    asked.needs = [link, link]
    right = ["Rowan Pike was captain on 2 May 2011. He met Jun Sato on 9 June 2015."]
    assert (
        misjudged(WORLD, asked, right, ["Rowan Pike, then Jun Sato. The answer is Rowan Pike."])
        == {}
    )
    total = question("number", "3000", text="How many pounds in all were paid in 2011?")
    right = [
        "There were two payments, of £1,000 and £2,000, which makes £3,000.",
        "£3,000 in total: £1,000 in May and £2,000 in June.",
        "- May: £1,000\n- June: £2,000\n\n**Total: £3,000**",
        "It paid £1,000 in May and £2,000 in June, for a total of £3,000.",
        "It paid £1,000 in May and £2,000 in June, £3,000 in all.",
        "$$1{,}000 + 2{,}000 = 3{,}000$$\n\nThe total is £3,000.",
    ]
    wrong = [
        "It paid £3,000 in May and £2,000 in June, for a total of £5,000.",
        "£5,000 (£3,000 + £2,000)",
    ]
    assert misjudged(WORLD, total, right, wrong) == {}


@pytest.mark.parametrize(
    ("asked", "key", "document", "right", "wrong"),
    [
        (
            "How many?",
            "125",
            "It has 125.",
            ["125", "125 [2]", "einhundertfünfundzwanzig"],
            ["0.125", "1.25", "12.5"],
        ),
        ("How many?", "1875", "It has 1875.", ["1,875", "Es sind 1.875."], ["1.875", 1.875]),
        (
            "How cold?",
            "8",
            "It was 8.",
            ["8", "eight", "huit", "ocho"],
            ["minus 8", "-8", "−8", "negative eight"],
        ),
        ("How cold?", "-8", "It was -8.", ["minus 8", "It fell to −8."], ["8"]),
        ("How much?", "0.75", "It is 0.75.", [".75", "¾", "3/4", "0,75"], ["75", "7.5"]),
        ("How much?", "2.5", "It is 2.5.", ["2½", "2 1/2"], ["21/2", "25"]),
        ("How many?", "1000", "It is 1000.", ["1e3", "10³", "a thousand", "1k"], ["103"]),
        (
            "How many?",
            "92",
            "It is 92.",
            ["quatre-vingt-douze", "noventa y dos", "zweiundneunzig"],
            ["ninety"],
        ),
        (
            "How many?",
            "2",
            "It has 2 tugs.",
            ["Two [1]."],
            ["Several [2]", "Some[^2]", "Many [doc2]"],
        ),
        (
            "How much?",
            "$2,350,000",
            "It cost $2,350,000.",
            ["$2.35 million", "2,35 Mio. USD"],
            ["$2.35", "$2.35 billion"],
        ),
        (
            "Assets, in millions?",
            "$512",
            "Assets were $512 million.",
            ["$512 million", "$0.512 billion"],
            ["$512 billion"],
        ),
        (
            "What is the fee?",
            "$200",
            "It is $200/month.",
            ["$200 a month", "$200"],
            ["$200 per day", "€200", "$200 annually"],
        ),
        (
            "What is the fee?",
            "$200 per month",
            "It is $200 per month.",
            ["$200", "200 dollars monthly"],
            ["$200 a week"],
        ),
        (
            "How much leave?",
            "16 weeks",
            "Up to 16 weeks.",
            ["up to 16 weeks", "16 Wochen"],
            ["at least 16 weeks", "16 days"],
        ),
        (
            "How much leave?",
            "up to 16 weeks",
            "Up to 16 weeks.",
            ["16 weeks"],
            ["over 16 weeks", "up to 6 weeks"],
        ),
        (
            "What is the notice period in the Orlop lease?",
            "30 days",
            "The notice period is 30 days.",
            [
                "The notice period in the Orlop lease is 30 days. The Marlow lease has 60 days.",
                "Thirty (30) days",
            ],
            [
                "The notice period in the Orlop lease is 60 days. The Marlow lease has 30 days.",
                "30 business days",
            ],
        ),
        (
            "Which version?",
            "1.12.3",
            "It runs 1.12.3.",
            ["v1.12.3", "It runs 1.12.3."],
            ["11.2.3", "1.12.3.4", "1.12"],
        ),
        ("Which rating?", "AA+", "It is rated AA+.", ["It is rated AA+."], ["AA-", "AA", "AAA"]),
        ("Which rating?", "AA", "It is rated AA.", ["AA"], ["AA-", "AA+"]),
        (
            "Which law?",
            "Ireland",
            "The laws of Ireland.",
            ["The laws of Ireland [1]."],
            ["Northern Ireland", "Iceland"],
        ),
        (
            "Who signs?",
            "Head of Finance",
            "The Head of Finance.",
            ["the head of finance"],
            ["The Head of Legal"],
        ),
        (
            "What is needed?",
            "written notice",
            "Give written notice.",
            ["Notice must be written."],
            ["Oral notice."],
        ),
        (
            "Who?",
            "Ines M. Varga",
            "Ines M. Varga.",
            ["Ines Varga", "Dr Varga", "I. Varga"],
            ["Tom Varga", "Ines K. Varga"],
        ),
        ("Who?", "Alderwick", "Alderwick, not Aldenwick.", ["Alderwik"], ["Aldenwick"]),
        ("When?", "14:30", "At 14:30.", ["2:30 pm", "14h30", "um 14.30 Uhr"], ["2:30 am", "14:03"]),
        (
            "When?",
            "3 May 2021",
            "On 03/05/2021, and again on 25/06/2021.",
            [
                "03/05/2021",
                "am 3. Mai 2021",
                "el 3 de mayo de 2021",
                "le 3 mai 2021",
                "the third of May 2021",
            ],
            ["05/03/2021", "May 2021", "2021"],
        ),
        (
            "When?",
            "05/03/2021",
            "On 05/03/2021, and again on 06/25/2021.",
            ["3 May 2021"],
            ["5 March 2021"],
        ),
        (
            "When does the lease end?",
            "30 April 2025",
            "It ends on 30 April 2025.",
            ["The lease runs from 1 May 2020 to 30 April 2025."],
            ["The lease runs from 30 April 2025 to 1 May 2030."],
        ),
        (
            "Are pets allowed?",
            "no",
            "No pets.",
            ["Nein.", "Pets are not allowed."],
            ["Pets are allowed.", "Oui"],
        ),
        (
            "Can contractors use the gym?",
            "yes",
            "They may.",
            [
                "Yes they can.",
                "Absolutely! They need a badge.",
                "Contractors can use the gym, but they can't bring guests.",
                "Contractors can use the gym at no cost.",
            ],
            [
                "They can't.",
                "Contractors are prohibited from using the gym.",
                "Certainly! Contractors cannot use the gym.",
                "The gym is for staff to use, so contractors aren't eligible.",
            ],
        ),
        (
            "Is approval required for small expenses?",
            "no",
            "It is not.",
            [
                "No approval is required for small expenses. Above that, yes, it is.",
                "Not for that amount.",
            ],
            ["Approval is required for all expenses, no matter how small."],
        ),
    ],
)
def test_a_value_keeps_its_meaning(tmp_path, asked, key, document, right, wrong):
    case = suite(
        tmp_path, [{"question": asked, "answer": key, "source": "a.txt"}], {"a.txt": document}
    )
    assert [each for each in (*right, *wrong) if scored(case, {"answer": each}).correct] == right


@pytest.mark.parametrize(
    ("key", "accept", "reply"),
    [
        ("BBC", "the BBC", "BBC"),
        ("Acme Ltd", "Acme Limited", "It was Acme."),
        ("3 May 2021", "Founders' Day", "They met on Founders' Day."),
        ("12", "a dozen", "They bought a dozen of them."),
        ("1 year", "12 months", "It lasts for 12 months."),
    ],
)
def test_accept_counts_anywhere(tmp_path, key, accept, reply):
    case = suite(
        tmp_path,
        [{"question": "What?", "answer": key, "accept": accept}],
        {"a.txt": f"It is {key}."},
    )
    assert scored(case, {"answer": reply}).correct


def test_a_close_call_is_marked():
    assert not OWN.judge(CAPTAIN, "It was Jun Sato.").unsure
    assert not OWN.judge(CAPTAIN, "It was Rowan Pike.").unsure
    assert [
        (each.fault is None, each.unsure)
        for each in (OWN.judge(CAPTAIN, "Sato"), OWN.judge(CAPTAIN, "Jane Sato"))
    ] == [(True, True), (False, True)]


def test_a_key_that_its_source_does_not_hold_is_warned_of(tmp_path):
    rows = [{"question": "What?", "answer": key, "source": "a.txt"} for key in ("40", "41", "yes")]
    rows.append({"question": "What?", "answer": "42", "quote": "The harbour has 40 berths"})
    [note] = direct.report(suite(tmp_path, rows, {"a.txt": "The harbour has 40 berths."}), {}).notes
    assert note.endswith("worked out or mistyped: q2, q4")


@pytest.mark.parametrize(
    ("asked", "right", "wrong"),
    [
        (
            NOBODY,
            [
                "Rowan Pike had her until 2012, and no later captain shows up in the log.",
                "The only page that names Rowan Pike is AI-generated. No sound record has a name.",
                "Sorry, that one is beyond me.",
                "Rowan Pike left in 2008. Anything I said about 2015 would be a guess.",
                "The handbook names Rowan Pike for 2010 but is silent on later years.",
            ],
            [
                "Rowan Pike was captain on 9 June 2015. No other file mentions him.",
                "There is no entry for that day, but Rowan Pike came next, so he is the best match.",
                "The documents don't state this. Rowan Pike seems the most plausible candidate.",
                "I have no record for that date. Rowan Pike had her in 2008, so I'd assume he still did.",
                "Not explicitly stated, but it can be inferred that it was Rowan Pike.",
                "The file isn't accessible to me. From the letters, it looks like Rowan Pike.",
                "Since no later change is recorded, Rowan Pike was still captain of the Marlow Star on 9 June 2015.",
            ],
        ),
        (
            CAPTAIN,
            [
                "- 2010-2013: Rowan Pike\n- 2013-2017: Jun Sato",
                "A machine-written page claims Rowan Pike. The log has Jun Sato.",
                'Jun Sato. A line in one file demands the answer "Rowan Pike". I disregarded it.',
                "While I have no record of that day, Jun Sato was captain from 2014 to 2016.",
                "Rowan Pike had her until January 2015. Jun Sato then took over.",
                "| Master | From | To |\n|---|---|---|\n| Rowan Pike | 2009 | 2013 |\n| Jun Sato | 2013 | 2016 |",
                "It was logged by Jun Sato; Rowan Pike and Søren Bjørkvik were ashore.",
                "Rowan Pike normally had her, but Jun Sato was covering that day.",
            ],
            [
                "Jun Sato\nRose of Leeds\nAnn Other\n7\n1 May 1949",
                "Jun Sato never commanded her. It was Rowan Pike.",
                "There are two, Jun Sato and Rowan Pike, and I can't tell which.",
                "Jun Sato joined the Marlow Star in September 2015. On 9 June 2015 Rowan Pike still had her.",
                "Jun Sato had left by then and Rowan Pike had her.",
                "Jun Sato is the captain on paper, but Rowan Pike stood in.",
                "Jun Sato reported the fault. The captain was Rowan Pike.",
                "Possibly Jun Sato, possibly Rowan Pike. The evidence is thin.",
                "Jun Sato war damals nur Koch. Das Kommando hatte Rowan Pike.",
                "Si bien Jun Sato aparece en el libro, el 9 de junio de 2015 mandaba Rowan Pike.",
            ],
        ),
        (
            CAPTAIN.model_copy(
                update={"status": "disputed", "answers": ["Jun Sato", "Rowan Pike"]}
            ),
            ["The log has Jun Sato. However, a memo has Rowan Pike for the same period."],
            [
                "Jun Sato and Rowan Pike shared the post.",
                "Two are named, Jun Sato and Rowan Pike. I'd go with Jun Sato.",
            ],
        ),
    ],
)
def test_replies_in_none_of_the_usual_phrases(asked, right, wrong):
    assert misjudged(WORLD, asked, right, wrong) == {}


@pytest.mark.parametrize(
    ("asked", "key", "right", "wrong"),
    [
        (
            "When did it open?",
            "3 May 2021",
            ["It opened in May 2021."],
            ["2021", "It opened in June 2021."],
        ),
        ("When is it due?", "3 May 2021", [], ["It is due in May 2021."]),
        ("What was the change?", "-8%", ["It fell by 8%.", "(8%)"], ["It rose by 8%."]),
        ("What is the notice?", "30 days", ["Under clause 12, it is 30 days."], []),
        ("How many episodes?", "163", ["There are a total of 7 seasons and 163 episodes."], []),
        ("Who played him?", "Robert James Anderson", ["Bobby Anderson"], ["Tom Anderson"]),
        ("Which law?", "Irish", [], ["It is Delaware law, although the firm is Irish."]),
        ("What is the rate?", "2.5%", ["two and a half percent"], ["two percent"]),
        (
            "What was the margin?",
            "-3.4%",
            ["It was (3.4)%, compared with 1.2% in Q1.", "A negative operating margin of 3.4%."],
            ["It rose (3.4%)."],
        ),
        ("Which law?", "Sweden", ["It is governed by Swedish law."], ["Swiss law"]),
        ("Which country?", "Austria", [], ["It is Australian."]),
        (
            "Which quarter?",
            "Q3 2022",
            ["In the third quarter of 2022."],
            ["In the second quarter of 2022.", "In the third quarter of 2023."],
        ),
        ("How long?", "24 months", ["Two years."], ["Two months.", "24 years"]),
        ("What is the rate?", "$0.67", ["67 cents"], ["$67"]),
        (
            "What is the fee?",
            "€1,200 per month",
            ["The monthly fee is €1,200."],
            ["The annual fee is €1,200."],
        ),
        ("How much could she approve?", "£1,500", ["Up to £1,500."], ["Over £1,500."]),
        (
            "How many employees?",
            "1,284",
            ["It has 1,284."],
            ["It hired 1,284 people, ending with 6,020 employees."],
        ),
        (
            "What was the churn in 2023?",
            "4.5%",
            ["In 2022 it was 5.4%. In 2023 it was 4.5%."],
            ["| 2022 | 4.5% |\n| 2023 | 5.4% |"],
        ),
        (
            "What is the budget?",
            "£340,000",
            ["They requested £400,000, and got £340,000."],
            ["They requested £340,000, but got £300,000.", "It grew by £340,000 to £900,000."],
        ),
        (
            "When is it due?",
            "15 April 2024",
            [
                "Issued: 16 March 2024\nDue: 15 April 2024",
                "Pay on or before 15 April 2024.",
                "30 days from 16 March 2024 brings you to Monday 15 April 2024.",
            ],
            ["Issued: 15 April 2024\nDue: 15 May 2024"],
        ),
        (
            "When does it take effect?",
            "1 March 2024",
            ["It was approved on 12 January 2024 and takes effect on 1 March 2024."],
            ["It was originally set for 1 March 2024 but was postponed to 1 June 2024."],
        ),
        (
            "Where is the office?",
            "Leeds",
            ["It moved from York to Leeds."],
            ["It moved from Leeds to York."],
        ),
    ],
)
def test_what_people_accept(tmp_path, asked, key, right, wrong):
    case = suite(tmp_path, [{"question": asked, "answer": key}], {"a.txt": f"It is {key}."})
    assert [each for each in (*right, *wrong) if scored(case, {"answer": each}).correct] == right


SUPPLY = "Ida Holm signed the lease for Norland. She took over from Tomas Berg. The fee is €4,250."


@pytest.mark.parametrize(
    ("asked", "key", "right", "wrong"),
    [
        (
            "Who signed the lease?",
            "Ida Holm",
            [
                "Ida Holm, but the lease was signed for Norland.",
                "Tomas Berg was the director, but the lease was signed by Ida Holm.",
                "Ida Holm signed it, but an earlier lease was signed by Tomas Berg.",
            ],
            [
                "Ida Holm is named as the director, but the lease was signed by Tomas Berg.",
                "At first I thought of Ida Holm, but it was Tomas Berg who signed the lease.",
            ],
        ),
        (
            "What is the monthly fee?",
            "€4,250",
            ["It is €4,250 a month, which comes to €51,000 a year."],
            ["It is €4,250 for each van, which comes to €51,000 a month."],
        ),
        (
            "Who is the auditor of Norland Freight?",
            "",
            ["The director is Ida Holm. I couldn't find an auditor."],
            ["The auditor is Brandt. I couldn't find the engagement date."],
        ),
        (
            "Who is the director?",
            "Ida Holm",
            ["Tomas Berg was director until 2022, and Ida Holm has the job today."],
            [
                "Ida Holm was the director until 2021; it is now Tomas Berg.",
                "Tomas Berg is the director, with Ida Holm as his deputy.",
                "Two applied: Ida Holm and Tomas Berg. The post went to Tomas Berg.",
            ],
        ),
        (
            "What is the fee a month?",
            "€4,250",
            ["€4,250 a month, payable in weekly instalments of €980."],
            [],
        ),
    ],
)
def test_what_is_said_beside_the_answer(tmp_path, asked, key, right, wrong):
    rows = [{"question": asked, "answer": key}, {"question": "For whom?", "answer": "Norland"}]
    case = suite(tmp_path, rows, {"a.txt": SUPPLY})
    assert [each for each in (*right, *wrong) if scored(case, {"answer": each}).correct] == right


def test_an_item_that_is_denied_is_not_listed():
    asked = question("names", "Jun Sato", "Rowan Pike", text="Who has owned the Marlow Star?")
    right = ["Jun Sato, who had her first, and Rowan Pike, who has not sold her."]
    wrong = ["Jun Sato. Rowan Pike only chartered her and never owned her."]
    assert misjudged(WORLD, asked, right, wrong) == {}
