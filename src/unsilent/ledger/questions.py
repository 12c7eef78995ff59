"""What a question asks about: the whole of some records, one of them, or neither. English and Chinese."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import Literal

from ahocorasick_rs import BytesAhoCorasick, Implementation
from msgspec import Struct

from unsilent.ledger.match.anchors import LONG_VALUE, is_rare, is_volatile
from unsilent.ledger.split import Record, split_records
from unsilent.ledger.split.collection import ID_TOKEN
from unsilent.text.folding import fold, fold_all, has_phrase
from unsilent.text.patterns import compiled
from unsilent.text.sieves import Sieve, sieved
from unsilent.text.words import HAN, content_words

MAX_QUESTION_CHARS = 600
_SAMPLE = 60
_PLAIN_SEARCHES = 50
"""Fewer than these would not repay the making of an automaton."""
_MIN_INSTANCES = 5
_SUBJECT_CHARS = 48

CueKind = Literal["all", "count", "sum", "extreme", "survey"]

_UNITS = (
    r"(?:business |working )?(?:second|minute|hour|day|week|month|year|time|night|morning|dollar|euro|pound|percent"
    r"|character|token|[kmg]b|degree|mile|point|other)s?\b"
)
_ZH_UNITS = "天|日|周|星期|月|年|小时|分|秒|次|钱|元|岁|度|工作日"
_CUES: dict[CueKind, re.Pattern[str]] = {
    "all": compiled(
        rf"(?<!that's )(?<!that is )(?<!\bat )(?<!first of )(?<!after )(?<!hi )(?<!hey )"
        rf"(?<!hello )\ball\b(?! (?:right|good|set|{_UNITS}))"
        rf"|\b(?:every|each)\b(?! {_UNITS})|\b(?:every(?:one|body|thing)|whole|entire|across|altogether)\b"
        r"|\b(?:percent|percentage|proportion|share|fraction) of\b|占比|比例"
        r"|\b(?:full|complete) (?=list|set|table|inventory|picture|history|breakdown)"
        rf"|所有|全部|全体|全量|整个|整份|整张|完整|逐[一个条项]|挨个|一遍"
        rf"|各(?!种|位好)|每一?[个条家位名笔份单件篇项张台行](?!{_ZH_UNITS})"
    ),
    "count": compiled(
        rf"\bhow many\b(?! {_UNITS})|\b(?:count|number of|tally|headcount)\b"
        rf"|总数|统计|数一[下数]|盘点|(?:多少|有几)(?=\w)(?!个?(?:{_ZH_UNITS})|了|呢|啊)\w"
    ),
    "sum": compiled(
        r"\b(?:totals?|sum|adds? up|added up|average|median|overall|combined|the lot)\b"
        r"|[一总]共|共有|共计|合计|总计|累计|总[额量和金销]|加起来|加总|平均"
    ),
    "extreme": compiled(
        r"\b(?:highest|lowest|largest|smallest|biggest|cheapest|longest|shortest|slowest|fastest|oldest|fewest"
        r"|worst|busiest|hottest|coldest|the (?:most|least|best)|maximum|minimum|peak|rank(?:ed|ing)?)\b"
        r"|最(?:高|低|多|少|大|小|贵|便宜|长|短|慢|快|差|好|久|严重|常见)|排名|排序|峰值"
    ),
    "survey": compiled(
        r"\b(?:summari[sz]e|summary of|overview|rundown|recap|list|enumerate|audit|go(?:ing)? through|look through"
        r"|breakdown|trends?|distribution|unusual|anomal\w+|outliers?|duplicates?|any(?:one|body|thing)?"
        r"|which|who(?! are you| is\b| do i))\b"
        r"|汇总|总结|概括|归纳|梳理|整理|列出|列一|罗列|清单|名单|哪些|哪几|(?<!是)谁|都有"
        r"|有没有|是否有|分布|趋势|异常|核对|排查"
    ),
}
_A_PART = sieved(
    r"\b(?:(?:first|last|latest|newest|recent) (?:\d+|few|two|three|five|ten|page)\b(?! " + _UNITS + ")"
    r"|a few|a couple|an? (?:example|sample)|most recent|(?:the|my) (?:latest|newest)|page (?:1|one)\b)"
    r"|前[几两三五十\d]+[个条项篇]|最[新近]的?[一几两三五\d]+[个条笔篇单]|随便|举个?例|第[一1]页"
)
_THANKS = compiled(r"[^?？\n]{0,30}(?:thanks?|明白了|清楚了|知道了|谢谢|多谢)[^?？\n]{0,4}")
_EARLIER_TURNS = compiled(
    r"\b(?:across|altogether|combined|the (?:whole|entire))\b|累计|加起来"
    r"|\b(?:so far|earlier|i(?:'ve| have)? (?:gave|given|sent|pasted)|(?:these|those) (?:\d+|two|three|four|five)"
    r"|all (?:of )?(?:the )?(?:\d+|two|three|four|five|six|pages|batches|parts|lists|files))\b"
    r"|到目前|到现在|前面|之前|我(?:发|给|贴)|[这那][几两三四五六七八九十\d]|[两三四五六七八九十\d](?:页|批|份)"
)
_TAKEN_TOGETHER = compiled(r"\b(?:both|everything)\b|全年|[两三四五六七八九十\d](?:个月|次|个季度)")
_POINTS_BACK = compiled(r"\b(?:these|those|them|above|that list)\b|这些|那些|上面|上述|以上|刚才|它们|他们")
_LABELLED = sieved(
    r"(?im)(?:^[ \t#*]{0,8}(?:(?:user(?:'s)? )?(?:question|query)|new task|(?:用户的?)?问题|提问)\**[ ]?[:：]\**"
    r"|<question>|<query>)"
    r"\s*(\S[^\n]{0,600})"
)
_SENTENCES = compiled(r"(?<=[.!?。！？])(?:(?<![.!?])|\s+)")
_PROPER_NAME = compiled(r"(?<=[a-z,] )[A-Z][a-z]{2,}")
_ANY_RECORDS = frozenset(
    {"document", "doc", "record", "report", "result", "file", "entry", "item", "row", "article", "source", "note"}
    | {"文档", "文件", "记录", "报告", "资料", "结果", "条目"}
)
_ADMITS_A_PART = sieved(
    r"(?i)\b(?:truncated|cut off|incomplete|partial(?:ly)?|only (?:the first|see|saw|part|the top|the last)|first page"
    r"|first \d+ (?:\w+ )?(?:of|out of)|more (?:pages|results)|next page|no longer (?:have|see))\b"
    r"|截断|不完整|只(?:看到|显示|返回|拿到|能看)|仅(?:显示|返回|包含)|第一页|下一页|还有更多|部分(?:数据|结果|记录)"
)


@cache
def _cue_sieve() -> Sieve:
    return Sieve([pattern.pattern for pattern in _CUES.values()])


class Cue(Struct, frozen=True):
    kind: CueKind
    nouns: frozenset[str]
    """The words that it quantifies."""


class Question:
    def __init__(self, text: str) -> None:
        self.text = text
        self._lower = text.lower().replace("’", "'")

    @cached_property
    def words(self) -> frozenset[str]:
        return content_words(self.text)

    @cached_property
    def cues(self) -> list[Cue]:
        """The words that ask about a whole: all, how many, the highest, a summary."""
        passed = _cue_sieve().passed(self._lower)
        possible = [entry for place, entry in enumerate(_CUES.items()) if place in passed]
        found = [(kind, cue) for kind, pattern in possible for cue in pattern.finditer(self._lower)]
        if not found or _A_PART.search(self._lower) or _THANKS.fullmatch(self._lower):
            return []
        return [Cue(kind, self._nouns(cue)) for kind, cue in found]

    def _nouns(self, cue: re.Match[str]) -> frozenset[str]:
        after = re.split(r"[,.?!，。？！]", self._lower[cue.end() :], maxsplit=1)[0]
        if not cue[0].isascii():
            # "门店一共有多少家": with nothing after the measure word, the noun came first.
            return content_words(after[:6]) or content_words(self._lower[: cue.start()][-8:])
        phrase = re.split(r"(?<=\w) (?:to|for|at|on|in|about|with|do|does|can|should|is|are|were|that)\b", after)[0]
        return content_words(" ".join(phrase.split()[:4]))

    @property
    def asks(self) -> bool:
        """Rather than tells, or hands something over."""
        return bool(self.cues) or self.text.endswith(("?", "？"))

    @property
    def spans_turns(self) -> bool:
        return bool(_EARLIER_TURNS.search(self._lower) or _TAKEN_TOGETHER.search(self._lower))

    @property
    def points_back(self) -> bool:
        return bool(_EARLIER_TURNS.search(self._lower) or _POINTS_BACK.search(self._lower))

    def quantifies(self, records: Sequence[Record], topic: frozenset[str]) -> bool:
        """Whether the records are the things that it counts: "all depots", of reports that are each about a depot."""
        sample = records[:: max(1, len(records) // _SAMPLE)]
        anywhere = Counter(word for record in sample for word in content_words(record.text[:2000]))
        as_subject = Counter(word for record in sample for word in subject_of(record))
        for cue in self.cues:
            uses, share = (anywhere, 0.6) if cue.kind == "all" else (as_subject, 0.8)
            # A handful of texts on one subject is what any search returns.
            needed = max(share * len(sample), 2 if cue.kind in ("all", "count") else _MIN_INSTANCES)
            if any(noun in topic or noun in _ANY_RECORDS or uses[noun] >= needed for noun in cue.nouns):
                return True
        return False

    def named(self, records: Sequence[Record]) -> list[Record]:
        """The records that it picks out by an id or a name."""
        asked = fold(self.text)
        if not asked:
            return []
        return self._named_in_prose(records) if len(records[0].values) == 1 else _named_by_value(asked, records)

    def _named_in_prose(self, records: Sequence[Record]) -> list[Record]:
        terms = fold_all([*ID_TOKEN.findall(self.text), *_PROPER_NAME.findall(self.text)])
        runs = [] if self.text.isascii() else re.findall(f"{HAN.pattern}{{3,}}", self.text)
        titles = {run[start : start + 3].encode() for run in runs for start in range(len(run) - 2)}
        if not terms and not titles:
            return []
        texts = fold_all([record.values[0] for record in records])
        groups = [[n for n, text in enumerate(texts) if has_phrase(text, term)] for term in set(terms)]
        openings: dict[bytes, list[int]] = {}
        for number, text in enumerate(texts):
            if text[:9] in titles:
                openings.setdefault(text[:9], []).append(number)
        most = max(1, len(records) // 5)
        named = {number for group in (*groups, *openings.values()) if len(group) <= most for number in group}
        return [records[number] for number in sorted(named)]


def subject_of(record: Record) -> frozenset[str]:
    """A text says what it is about in its first few words."""
    opening = record.text[:_SUBJECT_CHARS]
    return content_words(opening[: _SUBJECT_CHARS // 3] if HAN.search(opening) else opening)


def _named_by_value(asked: bytes, records: Sequence[Record]) -> list[Record]:
    named: dict[Record, None] = {}
    for position, name in enumerate(records[0].names[:12]):
        having = [record for record in records if record.names[position : position + 1] == (name,)]
        column = [record.values[position] for record in having]
        if len(column[0]) > LONG_VALUE or len(set(column)) < 0.8 * len(records):
            continue
        for record, value in zip(having, fold_all(column), strict=True):
            if value in asked and (is_rare(value) if is_volatile(value) else len(value) > 2):
                named.update({record: None} if has_phrase(asked, value) else {})
    return list(named)


def is_labelled(message: str) -> bool:
    """Whether a template says where the question is."""
    return _LABELLED.search(_ends(message)) is not None


def _ends(message: str) -> str:
    return message if len(message) < 8000 else f"{message[:4000]}\n{message[-4000:]}"


class Documents:
    """The texts that a run fetched. Each of thousands of prompts may be searched for thousands of them."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = [text for text in texts if text]
        self._searches = 0

    @cached_property
    def _search(self) -> BytesAhoCorasick:
        ends = [end.encode(errors="replace") for text in self.texts for end in (text[:200], text[-200:])]
        return BytesAhoCorasick(ends, implementation=Implementation.ContiguousNFA)

    def standing_in(self, prompt: str) -> list[str]:
        """Those whose start or end it has."""
        self._searches += 1
        if self._searches <= _PLAIN_SEARCHES or not self.texts:
            return [text for text in self.texts if text[:200] in prompt or text[-200:] in prompt]
        hits = self._search.find_matches_as_indexes(prompt.encode(errors="replace"), overlapping=True)
        return [self.texts[number] for number in sorted({index // 2 for index, _, _ in hits})]


def question_in(message: str, documents: Documents | None = None) -> str:
    """The words of the user, out of a prompt that may also hold a template and data."""
    ends = _ends(message)
    if labelled := _LABELLED.findall(ends):
        return str(labelled[-1]).strip()
    ends = "\n".join(map(_without_data, ends.split("\n"))) if "[{" in ends else ends
    for document in documents.standing_in(ends) if documents else ():
        ends = ends.replace(document, "\n").replace(document[:200], "\n")
    listed = split_records(ends)[:1] if "\n" in ends.strip() else []
    data = {record.text.strip() for found in listed if _is_data(found.records) for record in found.records}
    lines = [line for line in map(str.strip, ends.split("\n")) if line and line.lstrip("-* ") not in data]
    prose = [line for line in lines if line[0] not in '[]{}|<"']
    if sum(map(len, prose)) > MAX_QUESTION_CHARS:
        asking = [line for line in (*prose[:2], *prose[-3:]) if line.endswith(("?", "？"))]
        questions = [_SENTENCES.split(line[:-1])[-1] + line[-1] for line in asking]
        prose = questions or _SENTENCES.split(prose[0], 1)[:1] + _SENTENCES.split(prose[-1].rstrip("。！？"))[-2:]
    return " ".join(dict.fromkeys(line[-MAX_QUESTION_CHARS:] for line in prose))


def _without_data(line: str) -> str:
    """As in `Count them: [{...}, {...}]`."""
    start, end = line.find("[{"), line.rfind("}]")
    return f"{line[:start].rstrip()}{line[end + 2 :]}" if 0 < start < end - _SUBJECT_CHARS else line


def _is_data(records: Sequence[Record]) -> bool:
    return len(records) > 2 and (len(records[0].values) > 1 or not records[0].label.endswith("..."))


def admits_a_part(answer: str) -> bool:
    """Whether an answer tells its reader that it rests on a part of the data."""
    return _ADMITS_A_PART.search(answer[:600] + "\n" + answer[-600:]) is not None
