"""Words in a form that can be compared, and how much each one says."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import regex
import snowballstemmer

# Scripts without spaces are compared a character at a time.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{UNSPACED}]|\d+(?:[.,:]\d+)*|(?:(?![{UNSPACED}])[\p{{L}}\p{{M}}])+")
_SHORT_PREFIX = regex.compile(r"\b(wi|e|re|co)-(?=\p{L})")
_CHARACTER = regex.compile(rf"[{UNSPACED}]")
_PARTICLE = regex.compile(r"[\p{Hiragana}的了是在和为有可以您你我们这个也都]")

_FUNCTION_WORDS = frozenset(
    """
    a about according additionally also although an and any are as at be because been being both but by can
    could d did do does doing each finally for from furthermore had has have having he her here hers him his
    how however i if in including into is it its just ll m may me might moreover much my of on or other our
    overall please re s she should simply so some such t than that the their them then there therefore these
    they this those through thus to too us ve very was we well were what when where whether which while who
    whom why will with would you your yours
    aan als bij dan dat de deze dit door een en er heb hebben hebt heeft het ik je jij jouw kan kun kunnen
    kunt maar met naar om ons onze ook op te u uit uw van voor wij word worden wordt zijn
    aber auch auf aus bei das dass dem den der des die du ein eine einem einen einer eines es für haben hat
    ich ihnen ihr ihre ihren im ist kannst können mit oder sich sie sind und unser unsere vom von werden wir
    wird zu zum zur
    à au aux avec avez ce ces cette dans elle est et être il ils je l la le les mais nos notre nous ont ou par
    peut peuvent pour pouvez que qui sont sur un une vos votre vous
    al como con del el está están las lo los nuestro para pero por puede pueden puedes se ser su sus tiene
    tienes tu tus una usted y
    che com da della di dos e è é em gli na os pode può puoi são sono um uma você
    """.split()  # noqa: SIM905
)
_NEGATION = regex.compile(
    r"\b(?:no|not|never|none|nor|neither|nothing|nobody|cannot|without|non|lacks?|lacking|unavailable|unable"
    r"|avoid\w*|excluded|prohibited|forbidden|banned|verboten|verboden|interdite?s?|prohibid[oa]s?"
    r"|niet|geen|nooit|zonder|niemand|nicht|kein\w*|nie|niemals|ohne|pas|jamais|aucune?|sans|nunca|sin|ningun\w*"
    r"|ningún|não|sem|senza|nessun\w*|inte|ikke|ej|ei|değil|yok|tidak|bukan|không|не|нет|ні|нельзя|без|لا|ليس|नहीं)\b"
    r"|n['’]t\b|[不没沒无無未非勿]|ません|ない|않|없|ไม่",
    regex.IGNORECASE,
)
CONTRAST = regex.compile(
    r"[;；]\s*|\s[—–-]\s|—|(?:,\s*|\s)(?=(?:but|however|although|though|whereas|while|maar|echter|aber|jedoch|mais"
    r"|cependant|pero|aunque|sin embargo|però|mas|porém|ale|men|ama|но|однако)\b)|,\s*(?=ma\b)"
    r"|[，,](?=但|不过|可是|然而)|(?<=が|けど|ものの)、",
    regex.IGNORECASE,
)
CLAUSE_BREAK = regex.compile(
    rf"{CONTRAST.pattern}|[，、]"
    r"|(?!(?<=\d),? (?:and )?\d+\b(?![.,:]\d))(?:,\s|\s(?=(?:and|en|und|et|y|e|och|и)\s))",
    regex.IGNORECASE,
)
_STEMMER = snowballstemmer.stemmer("english")
# English endings are stemmed. For other languages, the first letters stand in for a stem.
_STEM_LETTERS = 6


class Word(NamedTuple):
    stem: str
    #: From near 0 for "the" to 1 for a word that carries meaning.
    weight: float
    is_number: bool


def words(text: str) -> list[Word]:
    text = _SHORT_PREFIX.sub(r"\1", unicodedata.normalize("NFKC", text).lower())
    return [_word(written) for written in _WORD.findall(text)]


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def length_in_words(text: str) -> float:
    return sum(0.5 if _CHARACTER.match(written) else 1 for written in _WORD.findall(text))


@lru_cache(maxsize=50_000)
def _word(written: str) -> Word:
    if written[0].isdigit():
        return Word(written, 1.0, True)
    if _CHARACTER.match(written):
        return Word(written, 0.05 if _PARTICLE.match(written) else 0.5, False)
    bare = regex.sub(r"(?<=\p{Latin})\p{M}+", "", unicodedata.normalize("NFD", written))
    weight = 0.05 if written in _FUNCTION_WORDS else min(1.0, len(written) / 4)
    return Word(_STEMMER.stemWord(bare[:40])[:_STEM_LETTERS], weight, False)
