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
    """Open a model that `model.save(path)` wrote, ready to predict or to carry on training.

    It opens networks, decision trees and ensembles of trees alike. A network comes back with its layers, its
    weights, the choices of `compile` and what its optimizer remembers, so there is no need to compile it
    again.

    A file holds no code, only the names of the classes and functions that the model uses. The library's own
    are found by those names. If you wrote any yourself, such as a layer, a loss or a subclass of `tg.Model`,
    define or import them again and pass them in `custom_objects`.

    Args:
        path: The file to open, such as `"model.safetensors"`.
        custom_objects: Your own classes and functions that the model uses: a list, such as `[MyLayer]`, or a
            dict from the name that each was saved under to the thing itself. Default: `()`, none.

    Returns:
        A new model, of the same kind as the one that was saved.

    Raises:
        FileNotFoundError: If there is no file at `path`.
        ValueError: If the file is not a whole model, is damaged, or needs something of yours that is not in
            `custom_objects`. The message says which.

    Example:
        This model computes 2x + 1, and then applies an activation of our own.

        >>> import tempfile
        >>> def square(z):
        ...     return z * z
        >>> model = tg.Sequential([nn.Input((1,)), nn.Dense(1, square)])
        >>> model.set_weights([[[2]], [1]])
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     model.save(f"{folder}/model.safetensors")
        ...     again = tg.load(f"{folder}/model.safetensors", custom_objects=[square])
        >>> again.predict([[1]])
        array([[9.]], dtype=float32)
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
