"""The server's front page: a form for trying one row."""

import json
import math
from importlib import resources
from typing import Any

import numpy as np

from tinygrad_edu.deploy.service import Service
from tinygrad_edu.support.columns import NUMBER, TEXT

MOST_FIELDS = 100  # with more, as an image has, the example is pasted as JSON
MOST_CHOICES = 200


def form_page(service: Service) -> str:
    """The page's script builds the form from this description, and so a column's name is never markup."""
    about = {"model": str(service.model), "shape": service.shape, "fields": _fields(service)}
    page = (resources.files("tinygrad_edu.deploy") / "form.html").read_text(encoding="utf-8")
    return page.replace("ABOUT_THE_MODEL", json.dumps(about).replace("<", r"\u003c"))


def _fields(service: Service) -> list[dict[str, Any]] | None:
    """Each column's name, kind and categories, and whether it may be left empty."""
    columns, (count, *other_axes) = service.columns, service.shape or [None]
    if other_axes or (count or math.inf) > MOST_FIELDS:
        return None
    names = (columns.names if columns else service.model.feature_names) or [f"x[{j}]" for j in range(count)]
    return [
        {
            "name": str(names[j]),
            "kind": columns.kinds[j] if columns else NUMBER,
            "choices": columns.categories[j][:MOST_CHOICES] if columns else [],
            "has_more_choices": bool(columns and len(columns.categories[j]) > MOST_CHOICES),
            "may_be_empty": columns is not None,
            "mean": None if columns and columns.kinds[j] == TEXT else mean,
        }
        for j, mean in zip(range(count), _means(service), strict=True)
    ]


def _means(service: Service) -> list[float | None]:
    """The means in training, which show what size of number is expected."""
    if service.summary is None:
        return [None] * service.shape[0]
    means = service.summary.inputs.mean
    if service.is_network and (encoder := service.model._encoder()):
        means = means[encoder._layout.starts[:-1]]
    return [float(f"{mean:.3g}") for mean in np.nan_to_num(means)]
