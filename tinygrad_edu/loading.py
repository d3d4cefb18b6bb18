"""Opening any saved model."""

from collections.abc import Iterable, Mapping
from typing import Any

from tinygrad_edu import trees
from tinygrad_edu.support import model_file
from tinygrad_edu.support.files import PathLike
from tinygrad_edu.support.model_file import ModelFileError
from tinygrad_edu.training import migration, saving
from tinygrad_edu.training.architecture import MissingClassError, name_of
from tinygrad_edu.trees import saving as tree_saving


def load(path: PathLike, custom_objects: Iterable[Any] | Mapping[str, Any] = ()) -> Any:
    """The model that `model.save(path)` wrote, ready to predict or to carry on training.

    A file holds no code, so pass your own classes and functions, as in `custom_objects=[MyLayer]`.
    """
    if not isinstance(custom_objects, Mapping):
        custom_objects = {name_of(thing): thing for thing in custom_objects}
    try:
        description, arrays, version = model_file.read(path)
        if description["kind"] == "trees":
            known = {name: getattr(trees, name) for name in trees.__all__ if name[0].isupper()}
            return tree_saving.restore(description, arrays, known | dict(custom_objects))
        if description["kind"] == "weights":
            raise ModelFileError(
                path,
                "it holds only weights. Create the model in code again, and call its load_weights(path).",
            )
        restore = migration.restore_version_1 if version == 1 else saving.restore
        return restore(description, arrays, custom_objects)
    except ModelFileError:
        raise
    except MissingClassError as error:
        raise ModelFileError(path, str(error)) from None
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ModelFileError(path, f"it does not describe a whole model: {cause}.") from error
