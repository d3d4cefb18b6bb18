"""Every public name gives a beginner the idea, the formula, the shapes, each argument and an example.

A docstring is paragraphs of prose, and then sections such as `Args:`, whose content is indented. The examples
themselves run as doctests.
"""

import inspect
import re
import typing

import numpy as np
import pytest

import tinygrad_edu as tg
from tinygrad_edu import compat, evaluation, exercises, nn, trees
from tinygrad_edu.nn.symbolic import Symbolic

SECTIONS = ["Formula", "Shapes", "Args", "Attributes", "Returns", "Raises", "Example"]
HEADING = re.compile(rf"^({'|'.join(SECTIONS)}):\n", re.MULTILINE)
ENTRY = re.compile(r"^    \*{0,2}(\w+): (.*(?:\n        .*)*)", re.MULTILINE)

# These move numbers about, or stand for a kind of thing, so there is nothing to write a formula of.
NO_FORMULA = {
    *("Layer", "Loss", "Optimizer", "Model", "Sequential", "Input", "Flatten", "Reshape", "Concatenate"),
    *("UpSampling2D", "ZeroPadding2D", "TableEncoder", "RandomFlip", "RandomRotation", "RandomTranslation"),
    *("RandomWarp", "RandomZoom", "Op", "Tensor", "no_grad"),
}
MEASURES = [
    *(evaluation.accuracy, evaluation.precision, evaluation.recall, evaluation.f1_score, evaluation.r2_score),
    *(evaluation.eval_mse, evaluation.eval_cat_err, trees.compute_entropy, trees.compute_information_gain),
]
# Here, keywords that we cannot know go on to code that the user wrote, or are the names of settings.
OPEN_ENDED = {"Layer.call", "Network.call", "Optimizer.update", "Estimator.set_params"}


def exported():
    found, modules = {}, [tg, tg.autograd, exercises, compat]
    for module in modules:
        for name in module.__all__:
            thing = getattr(module, name)
            if not inspect.ismodule(thing):
                found[name] = thing
            elif thing is not compat.tf:  # TensorFlow's own manual describes what is inside it
                modules.append(thing)
    return found


def members():
    """Each public method and property, under the name of the class that defines it."""
    found = {}
    for cls in filter(inspect.isclass, exported().values()):
        for owner in (base for base in cls.__mro__ if base.__module__.startswith("tinygrad_edu")):
            if owner is Symbolic:  # an Input only notes calls of Tensor's methods, which are explained there
                continue
            for name, member in vars(owner).items():
                if name.startswith("_") or not (
                    inspect.isroutine(member) or inspect.isdatadescriptor(member)
                ):
                    continue
                if name in getattr(owner, "_fields", ()):
                    continue
                overrides = any(hasattr(base, name) for base in owner.__mro__[1:])
                if member.__doc__ or not overrides:  # otherwise `help` shows the parent's
                    found[f"{owner.__name__}.{name}"] = getattr(owner, name, member)
    return found


def each(things):
    """Each test's id holds its file, so that `-k nn/dense` picks out one file's."""

    def place(thing):
        return getattr(getattr(thing, "fget", thing), "__module__", "").replace(".", "/")

    return pytest.mark.parametrize(
        ("name", "thing"), [pytest.param(*item, id=f"{place(item[1])}:{item[0]}") for item in things.items()]
    )


def sections(thing):
    idea, *rest = HEADING.split(inspect.cleandoc(thing.__doc__ or ""))
    return {"idea": idea} | dict(zip(rest[::2], rest[1::2], strict=True))


def parameters(thing):
    if inspect.isclass(thing) and issubclass(thing, Warning):
        return []
    return [p for p in inspect.signature(thing).parameters.values() if p.name != "self"]


EXPORTED, MEMBERS = exported(), members()
CALLED = EXPORTED | {name: member for name, member in MEMBERS.items() if callable(member)}


@each(EXPORTED | MEMBERS)
def test_it_gives_the_idea_in_words_of_its_own(name, thing):
    parts = sections(thing)
    assert len(parts["idea"].split()) >= (30 if name in EXPORTED else 5)
    assert list(parts)[1:] == [section for section in SECTIONS if section in parts]
    borrowed = r"\b(as|like) (in )?(Keras|PyTorch|TensorFlow|JAX|scikit-learn)|Keras's"
    assert not re.search(borrowed, " ".join(thing.__doc__.split()), re.IGNORECASE)


@each(CALLED)
def test_it_has_an_example(name, thing):
    assert ">>> " in sections(thing).get("Example", "")


@each(CALLED)
def test_it_explains_each_argument_and_its_default(name, thing):
    parts = sections(thing)
    entries = dict(ENTRY.findall(parts.get("Args", "")))
    assert set(entries) <= {p.name for p in parameters(thing)}
    is_record = "Args" not in parts and "Attributes" in parts  # a result, which users do not make themselves
    entries = dict(ENTRY.findall(parts["Attributes"])) if is_record else entries
    for p in parameters(thing):
        if is_record and p.name.startswith("_"):
            continue
        text = " ".join(entries.get(p.name, "").split())
        assert len(text.split()) >= 3, f"{p.name} is not explained"
        if p.default is not p.empty and not is_record:
            stated = re.search(r"Default: `(.*?)`", text)
            assert stated, f"{p.name} does not state its default"
            assert eval(stated[1], {"np": np}) == p.default, p.name


@each(CALLED)
def test_no_argument_is_hidden(name, thing):
    """The names in `**options` must be in its type, for editors, and in the docstring, for `help`."""
    for p in parameters(thing):
        if p.kind is p.VAR_KEYWORD and name not in OPEN_ENDED:
            annotation = (thing.__init__ if inspect.isclass(thing) else thing).__annotations__[p.name]
            assert typing.get_origin(annotation) is typing.Unpack, f"**{p.name} hides its arguments"
            (options,) = typing.get_args(annotation)
            text = dict(ENTRY.findall(sections(thing)["Args"]))[p.name]
            assert [key for key in options.__annotations__ if f"`{key}`" not in text] == []


@each({name: thing for name, thing in CALLED.items() if not inspect.isclass(thing)})
def test_it_says_what_it_returns(name, thing):
    returned = inspect.signature(thing).return_annotation
    assert (
        returned in (None, "None", typing.NoReturn)
        or "Returns" in sections(thing)
        or name == "without_passes"
    )


def computes(thing):
    is_part = inspect.isclass(thing) and thing.__module__.startswith(nn.__name__)
    return is_part or thing in MEASURES or thing.__module__.startswith(tg.autograd.__name__)


@each({name: thing for name, thing in EXPORTED.items() if computes(thing) and name not in NO_FORMULA})
def test_what_computes_has_its_formula(name, thing):
    assert "=" in sections(thing).get("Formula", "")


def takes_arrays(thing):
    if inspect.isclass(thing):
        return issubclass(thing, nn.Layer | nn.Loss) and thing not in (nn.Layer, tg.Model, tg.Sequential)
    return thing.__module__ in ("tinygrad_edu.autograd.functions", "tinygrad_edu.autograd.windows")


@each({name: thing for name, thing in EXPORTED.items() if takes_arrays(thing)})
def test_what_takes_arrays_gives_their_shapes(name, thing):
    assert len(sections(thing).get("Shapes", "").split()) >= 4
