"""Several inputs, or several targets: a list or a dict of arrays that each have a row for every example."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from tinygrad_edu.support import nested
from tinygrad_edu.support.arrays import Array

MOST_PARTS = 64  # a longer list is taken for rows, unless the model is known to want that many inputs


def _not_one_array(inputs: Any, *arguments: Any, **options: Any) -> NoReturn:
    raise TypeError(
        f"These are {len(inputs)} separate inputs, but they are being used as one array. Take them apart "
        "first, as in `a, b = inputs`, or join them with np.concatenate or np.stack."
    )


class Inputs(list[Any]):
    """A list that is known to hold several inputs, and not the rows of one."""

    __array__ = __mul__ = __rmul__ = _not_one_array

    def __add__(self, other: Any) -> Any:
        return _not_one_array(self) if other is self else super().__add__(other)


class NamedInputs(dict[Any, Any]):
    """A dict that is known to hold several inputs, and not the columns of a table."""

    __array__ = _not_one_array


def marked(group: Any, function: Callable[[Any], Any] = lambda part: part) -> Any:
    """A list, tuple or dict as one of the two classes above, with the function applied to each part."""
    if isinstance(group, dict):
        return NamedInputs({name: function(part) for name, part in group.items()})
    return Inputs(map(function, group))


def values_of(group: Any) -> list[Any]:
    return [part for _, part in nested.items(group)]


def only_value(given: Any) -> Any:
    """One output's targets may come under its name, as those of several do."""
    return values_of(given)[0] if isinstance(given, dict) and len(given) == 1 else given


def could_be_several(data: Any) -> bool:
    """Whether it is a short list, tuple or dict of things that have rows, such as arrays and data frames."""
    if not (isinstance(data, nested.CONTAINERS) and 0 < len(data) <= MOST_PARTS):
        return False
    may_be_lists = isinstance(data, dict)  # a list of lists is always one array
    return all(getattr(part, "shape", may_be_lists and type(part) is list) for part in values_of(data))


def shape_of(part: Any) -> Any:
    """Of a list, only its length."""
    return (len(part),) if type(part) is list else getattr(part, "shape", None)


class Several:
    """The arrays as one set of examples, which can be counted and dealt into batches as one array can."""

    def __init__(self, parts: Any) -> None:
        self.parts = parts

    def __len__(self) -> int:
        return len(arrays_in(self)[0])

    def __getitem__(self, rows: Any) -> "Several":
        return Several(marked(self.parts, lambda part: part[rows]))

    @property
    def size(self) -> int:
        return sum(part.size for part in arrays_in(self))

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in arrays_in(self))


# Each of these takes one array, or a `Several`.


def arrays_in(data: Any) -> list[Array]:
    return values_of(data.parts) if isinstance(data, Several) else [data]


def with_arrays(data: Any, arrays: Sequence[Any]) -> Any:
    """Data of the same form, which holds these instead."""
    new = iter(arrays)
    return Several(marked(data.parts, lambda _: next(new))) if isinstance(data, Several) else next(new)


def each(function: Callable[[Array], Any], data: Any) -> Any:
    return Several(marked(data.parts, function)) if isinstance(data, Several) else function(data)


def unwrapped(data: Any) -> Any:
    """As the user's code gets it: one array, or a list or dict of them."""
    return data.parts if isinstance(data, Several) else data


def labels_for(data: Any, letter: str) -> list[str]:
    """What to call each array: `X`; or `X1`, `X2` and so on; or their own names."""
    if not isinstance(data, Several):
        return [letter]
    is_named = isinstance(data.parts, dict)
    return [str(key) if is_named else f"{letter}{key + 1}" for key, _ in nested.items(data.parts)]


def in_order(given: Any, names: Sequence[Any], what: str, ends: str) -> list[Any]:
    """One part for each of a model's inputs or outputs, from a dict by name or from a list by position."""
    listed = ", ".join(map(repr, names))
    if isinstance(given, dict):
        if missing := [name for name in names if name not in given]:
            raise ValueError(
                f"{what} has nothing under {missing[0]!r}. The model's {ends} are called {listed}, and "
                f"{what} has {', '.join(map(repr, given)):.200}."
            )
        return [given[name] for name in names]
    if not isinstance(given, list | tuple) or len(given) != len(names):
        found = f"has {len(given):,}" if isinstance(given, list | tuple) else f"is one {type(given).__name__}"
        raise ValueError(
            f"The model has {len(names)} {ends}, {listed}, but {what} {found}. Give one for each: a list in "
            "that order, or a dict with those names."
        )
    return list(given)


# The shape of several inputs is a list or a dict of shapes.


def is_one_shape(shape: Any) -> bool:
    return isinstance(shape, list | tuple) and not any(isinstance(n, nested.CONTAINERS) for n in shape)


def each_shape(function: Callable[[Any], Any], shapes: Any) -> Any:
    if shapes is None or is_one_shape(shapes):
        return None if shapes is None else function(shapes)
    if isinstance(shapes, dict):
        return {name: each_shape(function, shape) for name, shape in shapes.items()}
    return [each_shape(function, shape) for shape in shapes]


def for_any_batch(shapes: Any) -> Any:
    """With None for the number of examples."""
    return each_shape(lambda shape: (None, *shape[1:]), shapes)
