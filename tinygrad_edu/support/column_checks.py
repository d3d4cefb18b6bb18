"""Signs that a column does not hold what its owner thinks it does."""

import re
from collections.abc import Sequence
from statistics import mode

import numpy as np

from tinygrad_edu.support import spellings
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.cells import UNSEEN, Cells, is_words
from tinygrad_edu.support.errors import warn

_NUMBER_LIKE = re.compile(r"[-+−$€£(]?\s?[$€£]?\d[\d.,'’\s]*[%€)-]?")
_MEASUREMENT = re.compile(r"[-+−]?\d[\d.,]*\s?(?P<unit>[A-Za-z°µ][A-Za-z/²³]{0,11})")
_DATE = re.compile(r"(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d))([ T]\d.{0,24})?")
_ID = re.compile(r"(?i:(.*[\W_])?(id|index)|unnamed: 0|)|.*[a-z](Id|ID)")
FEW_VALUES = 10  # up to this many, as with "36 months" and "60 months", categories serve well enough
FEWEST_IDS = 30
FEWEST_STRANGERS = 10  # rows; a few with a new category are to be expected


def check_text(cells: Cells, categories: Sequence[str], name: str) -> None:
    """Of a column in training that is about to be read as categories, though nobody has said that it is."""
    if len(dates := list(filter(_DATE.fullmatch, categories))) > max(FEW_VALUES, len(categories) / 2):
        warn(
            f"Column {name!r} holds dates, such as {dates[0]!r:.40}, as text, so each day is a category that "
            "has nothing to do with the next. Convert it with pd.to_datetime, and then take numbers from it, "
            "such as .dt.year and .dt.weekday."
        )
        return
    _check_not_mostly_numbers(cells, name)
    _check_not_measurements(categories, name)
    if len(categories) <= spellings.FEW and (pair := spellings.two_spellings(categories)):
        warn(
            f"Column {name!r} holds both {pair[0]!r:.40} and {pair[1]!r:.40}, which count as two categories. "
            "If they mean the same, spell them alike, as .str.lower() or .replace() can. If they really "
            'differ, say so with .astype("category").'
        )


def _check_not_mostly_numbers(cells: Cells, name: str) -> None:
    present = np.array([cell is not None for cell in cells.distinct])
    numbers = [
        not isinstance(cell, bool) and (not is_words(cell) or bool(_NUMBER_LIKE.fullmatch(str(cell))))
        for cell in cells.distinct
    ]
    if 2 * cells.counts() @ (present & numbers) > cells.counts() @ present:
        cell = next(filter(is_words, cells.distinct))
        warn(
            f"Column {name!r} is mostly numbers, but row {cells.first_row(cell)} has {cell!r:.40}, so it is "
            f"read as categories with no order. {_how_to_make_a_number(str(cell))} If the column really "
            'holds codes, say so with .astype("category").'
        )


def _how_to_make_a_number(text: str) -> str:
    if not _NUMBER_LIKE.fullmatch(text):
        return (
            f"If that stands for a gap, read the file with na_values={text[:40]!r}. If that row is no "
            "example, but a title, a header or a total, drop it. Otherwise, mend the cell."
        )
    if sign := re.search("[$€£%]", text):
        return f'Take the sign off with .str.replace({sign[0]!r}, ""), and convert it with pd.to_numeric.'
    return (
        'Say how the file writes its numbers when you read it, as with decimal="," or thousands=",". Or '
        "tidy the column with .str.replace, and convert it with pd.to_numeric."
    )


def _check_not_measurements(categories: Sequence[str], name: str) -> None:
    """Many different numbers share one unit. Classes such as 1st and 2nd, and seats such as 12A, do not."""
    texts = list(filter(is_words, categories))
    units = {text: match["unit"] for text in texts if (match := _MEASUREMENT.fullmatch(text))}
    unit = mode(units.values()) if units else None
    measurements = [text for text in units if units[text] == unit]
    if len(measurements) > max(FEW_VALUES, len(texts) / 2):
        warn(
            f"Column {name!r} holds numbers with a unit, such as {measurements[0]!r:.40}, so it is read as "
            f"categories with no order. Take the unit off with .str.removesuffix({unit!r})."
        )


def check_unseen(unseen: Sequence[str], categories: Sequence[str], name: str, positions: Array) -> None:
    """Of a column that holds categories which training never met. `positions` has one for each row."""
    are_all_new = not (positions >= 0).any() and (positions == UNSEEN).sum() >= FEWEST_STRANGERS
    if pair := spellings.near_miss(unseen, categories):
        warn(
            f"Column {name!r} holds {pair[0]!r:.40}, which the model does not know, though it knows "
            f"{pair[1]!r:.40}. It is treated as a new category. If they mean the same, spell it as it was "
            "spelt in training."
        )
    elif are_all_new and 0 < len(categories) <= FEW_VALUES:
        warn(
            f"No row of column {name!r} holds a category that the model knows, so the column tells it "
            f"nothing. It holds {list(unseen[:5])!r:.200}, and training had {list(categories)!r:.200}. If "
            "they mean the same, write them as they were written in training, as .replace() can."
        )


def check_not_empty(known: Array, name: str) -> None:
    if not len(known):
        warn(
            f"Column {name!r} is empty in every training row, so there is nothing to learn from it. Leave it "
            "out of X. A separator at the end of each line of a file makes such a column."
        )


def check_not_an_id(values: Array, name: str, is_text: bool) -> bool:
    """Warn if a column, given as numbers without its gaps, looks like one, and return whether it does."""
    if is_an_id := _looks_like_an_id(values, name, is_text):
        warn(
            f"Column {name!r} looks like an id: nearly every row has a value of its own. A network can use "
            "it to memorize the training rows, or to cheat if they are sorted by their answer, but it says "
            "nothing about a new row. Unless it really measures something, leave it out of X, and create the "
            "model again."
        )
    return is_an_id


def _looks_like_an_id(values: Array, name: str, is_text: bool) -> bool:
    """Nearly every row has a value of its own: text, or whole numbers that count up or are called id."""
    sample = values[:: len(values) // 10_000 + 1]
    if len(sample) < FEWEST_IDS or not (sample == np.floor(sample)).all():
        return False
    different = len(np.unique(sample))
    if is_text or _ID.fullmatch(name):
        return different > 0.9 * len(sample)
    return bool(different == len(sample) and np.ptp(values) < 2 * len(values))
