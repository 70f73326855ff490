"""Splits an answer into the statements that may be claims."""

from dataclasses import dataclass, replace
from typing import Literal

import regex

from groundwatch_monitor.judges.local.text.markdown import Piece, split_markdown
from groundwatch_monitor.judges.local.text.sentences import sentence_spans
from groundwatch_monitor.judges.local.text.words import length_in_words
from groundwatch_monitor.masking.sensitive import PLACEHOLDER

LONGEST_CLAIM = 450
_LONGEST_LEAD = 160
# With this few words, a statement says nothing without the question or the lead-in of its list.
_FRAGMENT_WORDS = 4

_SOURCE = r"(?:passages?|documents?|sources?|contexts?|articles?|texts?|information|(?:structured )?data)"
_NUMBERS = r"\d+(?:(?:,? and |,? & |, ?|-)(?:passage )?\d+)*"
_CITATION = regex.compile(
    rf"\s*(?!{PLACEHOLDER.pattern})(?:\[\^?(?:\w+ ?)?{_NUMBERS}\]|【[^】]{{1,30}}】"
    rf"|\((?:[\w ]{{0,20}} )?(?:passages?|sources?|doc\w*|bron|quelle):? ?{_NUMBERS}(?:, \w+ \d+)?\)"
    rf"|,? \(?(?:as (?:\w+ ){{1,2}}in|according to|from|in) passages? {_NUMBERS}\)?)",
    regex.IGNORECASE,
)
_ATTRIBUTION = regex.compile(
    rf"^(?:(?:based (?:solely )?on|according to|as (?:\w+ )in|from) (?:the |our |these )?(?:\w+ )?{_SOURCE}"
    rf"(?: {_NUMBERS})?(?: (?:provided|given)(?: in the (?:\w+ )?{_SOURCE})?)?[,:]"
    rf"|(?:the )?(?:\w+ )?passages?(?: {_NUMBERS})?"
    r"(?::| (?:also |further )?(?:state|mention|say|explain|suggest|note|indicate)s? that)"
    r"|step \d+[:.]|(?:volgens de documenten|laut den dokumenten|selon les documents|según los documentos),?"
    r"|根据(?:提供的)?(?:资料|文档)，"
    r"|(?:hi(?: there)?|hello|sure|of course|certainly|absolutely|(?:great|good) (?:question|news)|no problem"
    r"|thanks for \w+(?: out)?|unfortunately|(?:i['’]m )?sorry|however|additionally|therefore|also|overall"
    r"|in (?:summary|conclusion|addition))(?:[,:]| ?[—–-] ?)(?: but\b)?"
    r"|i['’]m afraid(?: that)?|(?:please )?note(?: that|:))\s*",
    regex.IGNORECASE,
)
_ONLY_POINTS = regex.compile(r"\W*(?:\w+: )?(?:(?:passages?|sources?) [\d, ]+(?:and )?)+\W*", regex.I)
_YES = r"yes|yep|yeah|correct|ja|jawel|oui|sí|sì|sim|tak|evet|да|是的|是|可以|对|はい|네"
_NO = (
    r"(?:unfortunately|afraid) not|helaas niet|leider nicht"
    r"|no|nope|nee|nein|non|não|nie|nej|hayır|нет|不是|不可以|不行|不能|いいえ|아니요"
)
_POLAR = regex.compile(
    rf"(?:(?P<yes>{_YES})|{_NO})(?:[.!。！]*$|\s*[,，、:—–]\s*|\s-\s)"
    r"(?:(?:(?:you|it|we|they|there|he|she)(?: (?:can|do|does|is|are|will|may|did|have|has|was|won))"
    r"(?: ?not|n?['’]t)?|dat kan(?: niet)?|das geht(?: nicht)?|unfortunately not|sorry)[.!]*$)?",
    regex.IGNORECASE,
)
# A heading or lead-in with a figure in it asserts something. "A summary in 100 words:" does not.
_FIGURE = regex.compile(r"[\d\p{Sc}]\d++(?![ -]words?)|\d%")
_TURNED = {"I am": "you are", "I": "you", "my": "your", "me": "you", "you": "we", "your": "our"}
_INVERTED = regex.compile(
    r"^(can|could|may|will|must|should|is|are|am|was|do|does|did) (i|we|you|it|they|there)\b",
    regex.IGNORECASE,
)


@dataclass(frozen=True)
class Statement:
    """A sentence, list item or table row. `start` and `end` index the answer."""

    start: int
    end: int
    #: What it asserts, without markup, citations and openers.
    text: str
    role: str
    #: The question or lead-in that a fragment needs to make sense.
    lead: str = ""
    #: Set when all it says is yes or no. `text` is then the question, put as a statement.
    reply: Literal["yes", "no"] | None = None

    @property
    def hypothesis(self) -> str:
        return f"{self.lead} {self.text}".strip()


def split_claims(answer: str, question: str = "") -> list[Statement]:
    """Leaves out questions, headings and lead-ins. Telling pleasantries from claims takes the model."""
    pieces = split_markdown(answer, LONGEST_CLAIM)
    question = " ".join(question.split())[-_LONGEST_LEAD:]
    statements = []
    for piece in pieces:
        statement = _statement(piece, question, is_last=piece is pieces[-1])
        if statement:
            statements.append(statement)
    if len(statements) == 1 and not statements[0].reply and _is_fragment(statements[0].text):
        return [replace(statements[0], lead=statements[0].lead or question)]
    return statements


def without_framing(text: str) -> str:
    text = _CITATION.sub("", text).strip()
    while opener := _ATTRIBUTION.match(text):
        text = text[opener.end() :]
    return text


def _statement(piece: Piece, question: str, is_last: bool) -> Statement | None:
    text = piece.text if piece.role == "code" else without_framing(piece.text)
    text = regex.sub(r"^Did you know (?:that )?(.*)\?$", r"\1.", text)
    if polar := _POLAR.match(text):
        text = without_framing(text[polar.end() :])
        if not text and question:
            asked = _INVERTED.sub(r"\2 \1", _last_question(question).strip("¿?？ ")).removesuffix("吗")
            # Documents speak to the customer: the asker's "I" is their "you".
            asked = regex.sub(r"\b(?:I am|I|my|me|you|your)\b", lambda word: _TURNED[word[0]], asked)
            if any(character.isalnum() for character in asked):
                return Statement(
                    piece.start, piece.end, f"{asked}.", piece.role, "", "yes" if polar["yes"] else "no"
                )
        text = text or piece.text
    if not any(character.isalnum() for character in text) or text.endswith(("?", "？", "؟")):
        return None
    if _ONLY_POINTS.fullmatch(text):
        return None
    if piece.role in ("heading", "lead-in") and not is_last and not _FIGURE.search(text):
        return None
    lead = without_framing(piece.lead)[-_LONGEST_LEAD:]
    # A short lead-in is a label, such as a product's name, that every item under it is about.
    needs_lead = piece.role == "item" and (_is_fragment(text) or _is_fragment(lead))
    return Statement(piece.start, piece.end, text, piece.role, lead if needs_lead else "")


def _last_question(message: str) -> str:
    sentences = [message[start:end] for start, end in sentence_spans(message, LONGEST_CLAIM)]
    return next((sentence for sentence in reversed(sentences) if sentence.endswith(("?", "？"))), message)


def _is_fragment(text: str) -> bool:
    return length_in_words(text) <= _FRAGMENT_WORDS
