"""What the user said that a summary must hold."""

from collections.abc import Iterable, Sequence

from unsilent.context.changes import MAX_SPOKEN_CHARS, SENTENCE_END, changes_in, choices_in
from unsilent.context.entries import Entry
from unsilent.context.summaries import Fact, facts_in
from unsilent.text.prefaces import without_preface


class Said:
    """The values that the user gave in the messages that go, or that an earlier summary kept."""

    def __init__(self, gone: Sequence[Entry], entries: Sequence[Entry]) -> None:
        left = set(gone)
        spoken = [entry for entry in entries if entry.role == "user"]
        changes = changes_in([entry.text for entry in spoken])
        taken_back = {(c.old_at, fact) for c in changes if not c.is_wish for fact in facts_in(f"a {c.old}")}
        self._sentences: dict[Fact, tuple[int, str]] = {}
        self._corrections = [(c.old_words, c.new_at, c.new_words) for c in changes if spoken[c.new_at] in left]
        sentences = [
            (place, sentence.strip().removeprefix("- "), entry.text.startswith("<summary>"))
            for place, entry in enumerate(spoken)
            for sentence in SENTENCE_END.split(_own_words(entry.text))
        ]
        for place, sentence, _ in (one for one in sentences if spoken[one[0]] in left):
            standing = (fact for fact in facts_in(sentence) if (place, fact) not in taken_back)
            self._sentences |= dict.fromkeys(standing, (place, sentence))
        self._sentences |= {fact: (at, words) for at, words, fact in choices_in(sentences) if spoken[at] in left}
        self.facts = list(self._sentences)
        self._order = {(place, sentence): number for number, (place, sentence, _) in enumerate(sentences)}

    def sentences_with(self, facts: Iterable[Fact]) -> list[str]:
        """With their corrections, so that no old value comes back alone."""
        chosen = {self._sentences[fact] for fact in facts}
        words = {sentence for _, sentence in chosen}
        for old, place, new in self._corrections:
            if old in words:
                chosen.add((place, new))
                words.add(new)
        return [f"- {one[1]}" for one in sorted(chosen, key=lambda one: (one[0], self._order.get(one, 0), one[1]))]


def _own_words(text: str) -> str:
    if text.startswith("<summary>\n"):
        return text.removeprefix("<summary>\n").partition("\n</summary>")[0]
    text = without_preface(text)
    is_notice = text.startswith(("[Left out of this conversation", "[本对话省略了"))
    return "" if is_notice or len(text) > MAX_SPOKEN_CHARS else text
