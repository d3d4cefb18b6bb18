"""Finding words that are probably one word, typed in two ways: "No" and "no", or "yes" and "yes."."""

import difflib
import itertools
import re
import unicodedata
from collections.abc import Collection, Iterable

FEW = 100  # words; among more, some are bound to be alike, and comparing them all would be slow
ALIKE = 0.82  # in difflib's measure, which is about one wrong letter in six


def _gist(word: str) -> str:
    """Without what is easily typed differently: capitals, spaces, leading zeros, a full stop at the end."""
    word = unicodedata.normalize("NFKC", word).casefold()
    return re.sub(r"[\s_]+|^0+(?=\d)", "", word).rstrip(".")


def two_spellings(words: Iterable[str]) -> tuple[str, str] | None:
    """Two of these different words that have the same gist."""
    seen: dict[str, str] = {}
    for word in words:
        if (earlier := seen.setdefault(_gist(word), word)) != word:
            return earlier, word
    return None


def near_miss(unseen: Collection[str], known: Collection[str], typos: bool = True) -> tuple[str, str] | None:
    """An unseen word, and the known one that was probably meant."""
    by_gist = {_gist(word): word for word in known} if unseen else {}
    for word in unseen:
        if _gist(word) in by_gist:
            return word, by_gist[_gist(word)]
    if not typos or len(known) > FEW:
        return None
    for word in itertools.islice(unseen, FEW):
        is_a_code = len(word) > FEW or re.search(r"\d", word)  # room 101 is no misspelling of room 102
        if not is_a_code and (alike := difflib.get_close_matches(_gist(word), by_gist, n=1, cutoff=ALIKE)):
            return word, by_gist[alike[0]]
    return None
