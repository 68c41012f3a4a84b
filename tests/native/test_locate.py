"""The rules of `locate`, as tables of a text and a quote."""

import pytest

from engine_eval import locate
from engine_eval._native import locate_every, locate_in_many

PAGE_BREAK = "\n" + " " * 3000 + "\n\n" + " " * 80 + "\n"
FILLER = "Nine other matters came up that day. "

# In these three tables, the text has ⟦ and ⟧ around each stretch that should be found.
EXACT = [
    ("We had ⟦11 ships⟧.", "11 ships"),
    ("711 ships, then ⟦11 ships⟧", "11 ships"),
    ("illegal, il-legal, non-legal and ⟦legal⟧", "legal"),
    ("The Ship sank, and ⟦the ship⟧ rose", "the ship"),
    ("😀 é ⟦中文 text⟧ here", "中文 text"),
    ("a loss – ⟦3 ships⟧", "3 ships"),
    ("prices—⟦3 of them⟧", "3 of them"),
    ("prices--⟦3 of them⟧", "3 of them"),
    ("It fell to ⟦-3⟧.", "-3"),
    ("It ended in ⟦2019⟧. 5 stayed", "2019"),
    ("No.⟦5 was empty⟧", "5 was empty"),
    ("for ⟦12⟧, 500 more", "12"),
    ("in 2019 ⟦500 people⟧ came", "500 people"),
    ("⟦the claim⟧¹ was false", "the claim"),
    ("pre- ⟦and post-war⟧", "and post-war"),
    ("the ⟦London⟧–Paris train", "London"),
    ("⟦Acme⟧™ sells it", "Acme"),
    ("**⟦bold⟧** and _more_", "bold"),
    ("he said '⟦no⟧' twice", "no"),
    ("⟦wait... what [1] now⟧", "wait... what [1] now"),
    ("one⟦ two ⟧three", " two "),
    ("so ⟦👍⟧ then", "👍"),
    ("他说⟦船已经沉了⟧。", "船已经沉了"),
    ("彼は⟦契約に署名した⟧と言った", "契約に署名した"),
    ("เขาบอกว่า⟦เรือจม⟧แล้ว", "เรือจม"),
    ("a \ud800 b ⟦c \udc00 d⟧", "c \udc00 d"),
    ("\ud83d\ude00 ⟦word⟧", "word"),
]

NORMALISED = [
    ("⟦two \r\n\t words⟧", "two words"),
    ("⟦two words⟧.", " two\u00a0words\n"),
    ("⟦well , then ( yes ) !⟧", "well, then (yes)!"),
    ("⟦10 km⟧", "10km"),
    ("⟦⑴ The first⟧", "⑴ the first"),
    ("⟦'\u0311a b⟧", "'\u0311a  b"),
    ("an ⟦exam-\nple of it⟧", "example of it"),
    ("an ⟦exam-\r\n   ple⟧", "example"),
    (f"an ⟦exam-{PAGE_BREAK}ple of{PAGE_BREAK}it⟧", "example of it"),
    ("an ⟦example⟧", "exam-\nple"),
    ("an ⟦example⟧", "exam- ple"),
    ("an ⟦exam- ple⟧", "example"),
    ("an ⟦ex-\nample⟧", "exam- ple"),
    ("an ⟦exam\u00adple⟧", "example"),
    ("an ⟦exam\u00ad\nple⟧", "example"),
    ("an ⟦exam\ufffeple⟧", "example"),
    ("⟦two\u00ad words⟧", "two words"),
    ("a ⟦well-\nknown⟧ man", "well-known"),
    ("a ⟦well-known⟧ man", "well- known"),
    ("a ⟦well\ufffeknown⟧ man", "well-known"),
    ("a ⟦wellknown⟧ man", "well-known"),
    ("a ⟦nonlinear⟧ law", "non-linear"),
    ("a ⟦well\nknown⟧ man", "well-known"),
    ("to ⟦re-\nsign⟧", "re-sign"),
    ("pages ⟦10-\n12⟧", "10–12"),
    ("pages ⟦10 - 12⟧", "10-12"),
    ("⟦5%-6%⟧", "5% – 6%"),
    ("⟦fell to −3⟧", "fell to -3"),
    ("⟦fell to –3⟧", "fell to −3"),
    ("⟦yes—and no⟧", "yes -- and no"),
    ("⟦yes — 3 of them⟧", "yes--3 of them"),
    ("⟦yes – and no⟧", "yes-and no"),
    ("⟦STRASSE⟧", "Straße"),
    ("⟦GROẞ⟧", "gross"),
    ("⟦İstanbul⟧", "istanbul"),
    ("⟦ISPARTA⟧", "ısparta"),
    ("⟦ΟΔΟΣ⟧", "οδος"),
    ("⟦Привет, мир⟧", "привет,мир"),
    ("the ⟦ﬁnal oﬃce⟧", "final office"),
    ("⟦ze\u200bro\u200d \u202awidth⟧\u202c", "\ufeffzero width"),
    ("⟦cafe\u0301⟧ au lait", "café"),
    ("⟦Việt⟧", "Vie\u0302\u0323t"),
    ("⟦한국 사람⟧", "\u1112\u1161\u11ab\u1100\u116e\u11a8 사람"),
    ("⟦대한\n민국⟧", "대한민국"),
    ("⟦ＡＢＣ　１２３⟧", "abc 123"),
    ("⟦ｶﾞｲﾄﾞ⟧", "ガイド"),
    ("⟦CO₂ in 5 m²⟧", "CO2 in 5 m2"),
    ("⟦he said “it’s ‘fine’”⟧", "he said \"it's 'fine'\""),
    ("⟦il dit « oui »⟧", 'il dit "oui"'),
    ("⟦said ‘in 1990’ twice⟧", 'said "in 1990" twice'),
    ("⟦can`t⟧", "can't"),
    ("⟦wait… what⟧", "wait... what"),
    ("⟦wait . . . what⟧", "wait… what"),
    ("a **⟦bold** and _slanted_ `word⟧`", "bold and slanted word"),
    ("⟦it cost 50 pounds⟧", "it *cost* **50** __pounds__"),
    ("⟦unbelievable⟧", "un**believ**able"),
    ("⟦call snake_case now⟧", "call `snake_case` now"),
    ("⟦2 * 3⟧", "2*3"),
    ("他说⟦船已经\n沉了⟧。", "船已经沉了"),
    ("⟦共有 11 艘船，都沉了⟧", "共有11艘**船**,都沉了"),
    ("⟦เรือ\nจม⟧แล้ว", "เรือจม"),
    ("He said ⟦the ship sank⟧ at noon", "“The ship sank.”"),
    ("He said ⟦the ship sank⟧ at noon", "'the ship sank',"),
    ("He said ⟦“the ship sank.”⟧ Then", '"The ship sank."'),
    ("It sank ⟦in 1990⟧ or so", '"in 1990"'),
    ("他说⟦船已经沉了⟧，然后", "「船已经沉了。」"),
]

ELIDED = [
    *(
        (
            "⟦The board⟧, after a long debate, ⟦approved the plan⟧.",
            f"The board{mark}approved the plan",
        )
        for mark in (
            " ... ",
            "...",
            "…",
            " . . . ",
            " [...] ",
            " […] ",
            " (...) ",
            " [citation omitted] ",
        )
    ),
    ("So ⟦the ship sank⟧ at noon", "... the ship sank …"),
    ("The inquiry found that ⟦the ship sank⟧", "… the ship sank"),
    ("⟦We saw the⟧ old and rusty ⟦valve fail⟧", "We saw the … valve fail"),
    ("⟦The lease⟧ of No. 5 High Street ⟦ends in June⟧", "The lease … ends in June"),
    ("⟦He opened the⟧ newly restored ⟦building today⟧", "He opened the … building today"),
    ("⟦He left⟧ after a few ⟦days at sea⟧", "He left … days at sea"),
    ("⟦We agreed to⟧ meet and to ⟦sign the deal⟧", "We agreed to … sign the deal"),
    ("⟦The ship sank⟧. It was not insured. ⟦The crew swam⟧", "The ship sank. ... The crew swam"),
    ("⟦The ship sank⟧ and was not raised. ⟦The crew swam⟧", "The ship sank.... The crew swam"),
    ("⟦The minister⟧, who did not attend, ⟦signed the deal⟧", "The minister ... signed the deal"),
    ("⟦Smith⟧, aged 50, ⟦signed the deal⟧", "Smith ... signed the deal"),
    ("⟦he did⟧ in the end ⟦sign⟧", "he did ... sign"),
    ("⟦met John⟧ Fitzgerald ⟦Kennedy there⟧", "met John ... Kennedy there"),
    ("⟦one two⟧ x ⟦three four⟧ y ⟦five six seven⟧", "one two ... three four ... five six seven"),
    ("the crew left; ⟦the crew⟧ then ⟦swam to the shore⟧", "the crew ... swam to the shore"),
    (f"⟦The ship sank⟧. {FILLER * 16}⟦The crew swam⟧", "The ship sank ... the crew swam"),
    ("and ⟦the ship sank⟧", "[T]he ship sank"),
    ("⟦teh⟧ ⟦ship sank⟧", "teh [sic] ship sank"),
    ("⟦paid teh⟧ 50 pounds", "paid teh [sic]"),
    ("⟦and then⟧ he ⟦signed the deal⟧", "and then [Smith] signed the deal"),
    ("Later he ⟦signed the deal⟧", "[Mr Smith] signed the deal"),
    ("⟦and then⟧ Smith ⟦signed the deal⟧", "and then [he] signed the deal"),
    ("⟦and then⟧ Smith ⟦signed the deal⟧", "and then [John Smith] signed the deal"),
    ("⟦said Mr.⟧ ⟦Smith today⟧", "said Mr. [John] Smith today"),
    ("⟦he sued⟧ the company ⟦last year⟧", "he sued [Acme] last year"),
    ("⟦the board⟧ ⟦approved it⟧", "the board [of Acme] approved it"),
    ("⟦he walks⟧ ⟦to work⟧", "he walk[ed] to work"),
    ("⟦as shown⟧ [12] ⟦by Lee⟧ and others, ⟦it holds⟧", "as shown [12] by Lee ... it holds"),
    ("⟦wait⟧... ⟦what was⟧ all of ⟦that noise⟧", "wait... what was ... that noise"),
    (
        "⟦The mayor was⟧ tried, and he was ⟦convicted of fraud⟧",
        "The mayor was … convicted of fraud",
    ),
    ("⟦The mayor was⟧ tried and was later ⟦convicted⟧", "The mayor was … convicted"),
    ("⟦The mayor⟧ and his deputy ⟦signed the deal⟧", "The mayor … signed the deal"),
    ("⟦Smith⟧, a lawyer and a judge, ⟦signed the deal⟧", "Smith … signed the deal"),
    ("⟦We passed the plan⟧ and the budget ⟦on Monday⟧", "We passed the plan … on Monday"),
    ("⟦The ship sank⟧. After an hour ⟦the crew swam⟧", "The ship sank … the crew swam"),
    ("⟦The ship⟧, which may have been old, ⟦sank at noon⟧", "The ship … sank at noon"),
    ("⟦The ship sank⟧ on 3 May ⟦near the pier⟧", "The ship sank … near the pier"),
    ("⟦The ship sank⟧. It may be raised if it pays. ⟦We swam⟧", "The ship sank … we swam"),
    ("He did not attend, but ⟦the board approved it⟧", "… the board approved it"),
    ("Nobody came. At noon ⟦the ship sank⟧. It was not raised", "… the ship sank …"),
    ("No smoking\nThe whole ⟦crew must wear vests⟧", "… crew must wear vests"),
    ("⟦The ship sank⟧ and was never raised", "The ship sank …"),
    ("He is not ⟦entitled to sell⟧", "entitled to sell [sic]"),
    ("⟦委员会⟧经过长时间讨论后⟦批准了计划⟧", "委员会……批准了计划"),
]

ALTERED = [
    ("We had 711 ships", "11 ships"),
    ("It cost 1.5 million", "5 million"),
    ("It cost .5 million", "5 million"),
    ("It cost 15 million", "1.5 million"),
    ("It cost 1,5 million", "1.5 million"),
    ("It fell to -3 today", "fell to 3"),
    ("It fell to 3 today", "fell to −3"),
    ("It fell to - 3 today", "fell to -3"),
    ("It cost $50 in all", "cost £50 in all"),
    ("It rose 5% in May", "rose 5 in May"),
    ("He paid 50 pounds", "paid 500"),
    ("He paid Jones", "he paid Smith"),
    ("He did not sign", "he did sign"),
    ("He did sign", "he did not sign"),
    ("It was illegal", "was legal"),
    ("He is nowhere", "is now here"),
    ("Let's eat, grandma", "let's eat grandma"),
    ("He signed it.", "he signed it?"),
    ("He did not sign", "he did ... sign"),
    ("He did not, in fact, sign the deal", "he did ... sign the deal"),
    ("The board, we hear, didn't, in fact, approve it", "the board ... approve it"),
    ("The board met. Nobody there approved the plan", "the board met ... approved the plan"),
    ("He refused to sign the deal", "he ... sign the deal"),
    ("He did not sign", "he did [...] sign"),
    ("He did not sign it", "he did [sic] sign it"),
    ("He did sign", "he did [not] sign"),
    ("He did not sign it", "he [did] sign it"),
    ("He did at last sign it", "he did ... [not] sign it"),
    ("He did not sign the deal", "[he did] sign the deal"),
    ("He will sign the deal", "[never] sign the deal"),
    ("He was able to pay", "he was [un]able to pay"),
    ("He can pay it", "he can['t] pay it"),
    ("He paid 50 pounds", "paid [500] pounds"),
    ("He paid 50 pounds", "he paid [five hundred] pounds"),
    ("He paid 50 pounds", "he paid [many] pounds"),
    ("He paid 50 pounds", "he paid 50[0] pounds"),
    ("He paid 50 pounds", "he paid ... [500] pounds"),
    ("In the end he paid 50", "in the end he paid [500]"),
    ("It fell to 3 degrees", "fell to [-]3 degrees"),
    ("It cost 2 million pounds in all", "it cost 2 ... pounds in all"),
    ("and then Jones signed the deal", "and then [Smith] signed the deal"),
    ("and then John Smith signed the deal", "and then [Jane Smith] signed the deal"),
    ("Jones signed the deal", "[Smith] signed the deal"),
    ("and then at last Jones signed the deal", "and then ... [Smith] signed the deal"),
    ("and then William signed", "and then William[s] signed"),
    ("then John Brown met Mary Smith there", "then John ... Smith there"),
    ("and he admitted the charge", "and he [denied] the charge"),
    ("and he bought the ship", "and he [sold] the ship"),
    (
        f"The ship sank at noon. {FILLER * 5}All 50 of the crew swam",
        "The ship sank at noon ... all 60 of the crew swam",
    ),
    ("他说共有711艘船已经沉了", "11艘船已经沉了"),
    ("他说共有三千五百人参加了会议", "五百人参加了会议"),
    ("委员会没有批准这个计划", "委员会批准这个计划"),
    ("这个委员会没有批准这个计划", "这个委员会……批准这个计划"),
    ("彼は契約に署名しなかったと言った", "彼は契約に署名したと言った"),
    ("เขาบอกว่าเรือไม่จมแล้ว", "เขาบอกว่าเรือจมแล้ว"),
]

MISLEADING_ELISIONS = [
    ("The skipper is not entitled to sell the catch", "... entitled to sell the catch"),
    ("The skipper is not entitled to sell the catch", "[…] entitled to sell the catch"),
    ("There is no evidence that the mayor took bribes.", "… the mayor took bribes"),
    ("He did not, in the end, sign the deal", "… sign the deal"),
    ("The inspectors found nothing wrong.", "The inspectors found …"),
    ("The brother of the mayor was convicted", "… the mayor was convicted"),
    ("The owners neglected to repair the roof", "The owners … repair the roof"),
    ("The nurse said the doctor gave the dose", "The nurse … gave the dose"),
    ("The ship is anything but safe at sea", "The ship is … safe at sea"),
    ("The warranty is void where the seal is broken.", "The warranty is void …"),
    ("The bank stopped lending to us", "The bank … lending to us"),
    ("The crew are discouraged from sharing keys", "The crew are … sharing keys"),
    ("It is a myth that the ship sank", "… the ship sank"),
    ("The court rejected the view that it had the power", "The court … had the power"),
    ("The ship is far from safe at sea", "The ship is … safe at sea"),
    ("There is little evidence of fraud", "There is … evidence of fraud"),
    ("Der Vertrag gilt für Fischer nicht.", "Der Vertrag gilt für Fischer …"),
    ("The clerk allegedly took the money", "The clerk … took the money"),
    ("The clerk, allegedly, took the money", "The clerk … took the money"),
    ("The clerk may have taken the money", "The clerk … taken the money"),
    ("THE TENANT MAY END THE LEASE", "THE TENANT … END THE LEASE"),
    ("The clerk is said to have taken the money", "The clerk … taken the money"),
    ("Police believe the clerk took the money", "… the clerk took the money"),
    ("The clerk took the money, prosecutors allege.", "The clerk took the money …"),
    ("The fine is up to $500 a day", "The fine is … $500 a day"),
    ("We will buy the ship if the survey is favourable.", "We will buy the ship …"),
    ("We will buy the ship, but only if it floats.", "We will buy the ship...."),
    ("We will, if the survey is favourable, buy the ship", "We will … buy the ship"),
    ("If the survey is favourable, we will buy the ship", "… we will buy the ship"),
    (
        "We will buy it, subject to a survey. The price is fair",
        "We will buy it … The price is fair",
    ),
    ("The fee is waived unless the boat is sold.", "The fee is waived […]"),
    ("The mayor was acquitted, and his deputy was convicted", "The mayor was … convicted"),
    ("The mayor was acquitted and his deputy convicted", "The mayor was … convicted"),
    ("The mayor was cleared; his deputy was convicted", "The mayor … was convicted"),
    ("The mayor was cleared. His deputy, a lawyer, was convicted", "The mayor … was convicted"),
    ("The mayor resigned after his deputy stole the funds", "The mayor … stole the funds"),
    ("The mayor said that his deputy stole the funds", "The mayor … stole the funds"),
    ("The mayor thanked the clerk who found the funds", "The mayor … found the funds"),
    ("The mayor was at home and his deputy was in prison", "The mayor was … in prison"),
    ("Our sales rose while profits fell sharply", "Our sales … fell sharply"),
    ("John Smith resigned and Jones took the money", "John Smith … took the money"),
    ("Sales rose 5%, costs rose 40% last year", "Sales rose … 40% last year"),
    ("The mayor was cleared — the deputy was convicted", "The mayor was … convicted"),
    ("We will buy it when the bank agrees.", "We will buy it …"),
    ("The fee is repaid, provided notice is given.", "The fee is repaid …"),
    ("Had the pump worked, the ship would float", "… the ship would float"),
    ("The tenant shall not:\n(a) keep pets; or\n(b) sublet the flat", "… sublet the flat"),
    ("According to his rival, the mayor took bribes", "… the mayor took bribes"),
    ("这位市长涉嫌收受了巨额贿赂", "这位市长……收受了巨额贿赂"),
]

# Which of `altered` and `absent` these get does not matter.
UNSUPPORTED = [
    *MISLEADING_ELISIONS,
    *(
        (text, "3")
        for text in (
            "-3",
            "−3",
            "to − 3",
            "–3",
            "+3",
            "-$3",
            "F-3",
            "1-3",
            "1–3",
            "2:3",
            "1/3",
            ".3",
            "3rd",
        )
    ),
    ("-**3**", "3"),
    ("10-3", "-3"),
    ("a--3", "-3"),
    ("温度为-3度", "3度"),
    ("1,000", "000"),
    ("1,000,000", "1,000"),
    ("10 500 euros", "500 euros"),
    ("1\u202f000", "1"),
    ("1'000", "000"),
    ("12.5", "12"),
    ("12.5", "12."),
    ("1\u200b5", "5"),
    ("5万", "5"),
    ("can't", "can"),
    ("can’t", "can"),
    ("O'Brien", "Brien"),
    *(
        (f"il{joint}legal", "legal")
        for joint in ("", "-", "-\n", "- ", "\u00ad", "\u00ad\n", "\u200b", "\ufffe", "**")
    ),
    (f"il-{PAGE_BREAK}legal", "legal"),
    ("non-legal", "legal"),
    ("non–legal", "legal"),
    ("exam-\nple", "exam"),
    ("exam-\nple", "exam-"),
    ("cafe\u0301", "cafe"),
    ("café", "cafe"),
    ("か\u3099", "か"),
    ("เก่า", "ก่า"),
    ("a =\u0338 b", "a ="),
    ("oﬃce", "fice"),
    ("15", "1 5"),
    ("1 5", "15"),
    ("1\n5", "15"),
    ("1.5", "1. 5"),
    ("1, 000", "1,000"),
    ("now here", "nowhere"),
    ("now\nhere", "nowhere"),
    ("10²", "102"),
    ("102", "10²"),
    ("10²", "10"),
    ("10²", "10₂"),
    ("10⁻³", "10-3"),
    ("50 m²", "50 m"),
    ("½", "12"),
    ("1½", "11/2"),
    ("1½", "1"),
    ("①②", "12"),
    ("re-sign", "resign"),
    ("resign", "re-sign"),
    ("notable", "not-able"),
    ("well-known", "wellknown"),
    ("exam-\nple", "exam ple"),
    ("10-\n12", "1012"),
    ("1012", "10- 12"),
    ("10\u00ad\n12", "1012"),
    ("we'll", "well"),
    ("sık", "sik"),
    ("a gap of 5' here", 'a gap of 5"'),
    ("snake_case", "snakecase"),
    ("snake_case", "snake case"),
    ("snake_case", "case"),
    ("2*3", "23"),
    ("2**3", "23"),
    ("2 * 3", "2 3"),
    ("2*-3", "2-3"),
    ("x < 5", "x > 5"),
    ("a \ud800 b", "a \ud801 b"),
    ("it was 711 ships in all", "it was ... 11 ships"),
    ("he paid 5 pounds", "he paid ... .5 pounds"),
    ("The crew swam. The ship sank", "The ship sank ... the crew swam"),
    (f"The ship sank. {FILLER * 18}The crew swam", "The ship sank ... the crew swam"),
    ("Smith left. Then Jones signed the deal", "Smith ... signed the deal"),
    ("He was noted here", "he was not[] here"),
    ("He left on the train", "[Smith robbed a bank and fled] on the train"),
    ("He paid. The ship sank", "he paid [for] the ship"),
]

ABSENT = [
    *(("Some text, with \u200b spaces.", blank) for blank in ("", " ", "\n\t", "\u200b", "\u00a0")),
    ("", "word"),
    ("", ""),
    ("Some text", "..."),
    ("Some text", "[sic]"),
    ("Some text", '""'),
    ("a banana", "an"),
    ("The cat sat on the mat", "the zebra"),
    ("The cat sat on the mat", "Stocks fell sharply on the news of the merger"),
    (
        "The board met on Monday and after long debate it approved the new plan",
        "board ... debate ... plan",
    ),
    ("委员会经过长时间讨论后批准了计划", "委…论…划"),
]


def unmarked(marked):
    """The text without its marks, and the stretches that they were around."""
    text, *rest = marked.replace("⟧", "⟦").split("⟦")
    pieces = []
    for inside, after in zip(rest[::2], rest[1::2], strict=True):
        pieces.append((len(text), len(text) + len(inside)))
        text += inside + after
    return text, pieces


def checked(text, quote):
    """The answer of `locate`, which the other searches must share, also in the middle of a text that is not ASCII."""
    found = locate(text, quote)
    in_many = [(None if found.verdict == "absent" else 0, found)]
    for copies in (1, 5):
        assert locate_in_many([text], [quote] * copies) == in_many * copies
    assert (found in locate_every(text, quote)) == found.supported == bool(found)
    padded = locate(f"Ærø zzzzzzzzzz;\n{text};\nzzzzzzzzzz Ærø", quote)
    assert padded.supported == found.supported
    if found.supported:
        assert (padded.verdict, padded.start - 16) == (found.verdict, found.start)
    return found


def rows(table):
    return pytest.mark.parametrize(
        ("text", "quote"), table, ids=lambda value: ascii(value)[1:-1][:40]
    )


@pytest.mark.parametrize(
    ("verdict", "marked", "quote"),
    [("exact", *row) for row in EXACT]
    + [("normalised", *row) for row in NORMALISED]
    + [("elided", *row) for row in ELIDED],
    ids=lambda value: ascii(value)[1:-1][:40],
)
def test_supported(verdict, marked, quote):
    text, pieces = unmarked(marked)
    found = checked(text, quote)
    assert (found.verdict, found.pieces) == (verdict, pieces)
    assert (found.start, found.end, found.supported) == (pieces[0][0], pieces[-1][1], True)


@rows(ALTERED)
def test_altered(text, quote):
    found = checked(text, quote)
    assert (found.verdict, found.supported, found.pieces) == (
        "altered",
        False,
        [(found.start, found.end)],
    )


@rows(UNSUPPORTED)
def test_unsupported(text, quote):
    assert not checked(text, quote).supported


@rows(ABSENT)
def test_absent(text, quote):
    found = checked(text, quote)
    assert (found.verdict, found.start, found.end, found.pieces) == ("absent", None, None, [])


@rows(
    [
        ("We had ⟦711 ships⟧ at sea", "11 ships"),
        ("é Then ⟦he paid Smithson⟧ twice", "he paid Jones"),
        ("Then ⟦Smithson paid him⟧ twice", "Jones paid him"),
        ("She paid 60 pounds to Ann. ⟦He paid 60 pounds to Bob⟧.", "He paid 50 pounds to Bob"),
        ("So ⟦he did not, in fact, sign it⟧ then", "he did ... sign it"),
    ]
)
def test_the_altered_passage_is_the_closest_and_holds_the_difference(text, quote):
    text, pieces = unmarked(text)
    assert checked(text, quote).pieces == pieces


def test_repr():
    assert repr(locate("a b", "b")) == "Location(verdict='exact', start=2, end=3)"
    assert repr(locate("a b", "z")) == "Location(verdict='absent')"
    elided = "Location(verdict='elided', start=0, end=9, pieces=[(0, 3), (6, 9)])"
    assert repr(locate("a b c d e", "a b ... d e")) == elided
