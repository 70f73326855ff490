"""Words in a form that can be compared, in any language."""

import regex

#: Scripts that are written without spaces between words.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
WORD = regex.compile(rf"[{UNSPACED}]|\d+|(?:(?![{UNSPACED}])[\p{{L}}\p{{M}}])+")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_STEM_LETTERS = 5


def stem(word: str) -> str:
    """The first letters stand in for a stem, since the language is not known."""
    return word if word.isdigit() else word.casefold()[:_STEM_LETTERS].removesuffix("s")


def stems(text: str, content_only: bool = False) -> set[str]:
    """In any language, short words are mostly those that only hold a sentence together."""
    words = set(WORD.findall(text))
    return {
        stem(word)
        for word in words
        if not content_only or len(word.encode()) >= _STEM_LETTERS or _UNSPACED.match(word)
    }
