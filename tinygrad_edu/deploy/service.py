"""What the server does with a request, with no HTTP in it: check, predict, and keep count."""

import contextlib
import dataclasses
import json
import threading
import time
from collections import deque
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import switched
from tinygrad_edu.deploy.drift import DriftMonitor
from tinygrad_edu.evaluation.predictions import classes_of, classifies, is_network, labels_from, outputs_of
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.columns import Columns
from tinygrad_edu.support.errors import collected_warnings
from tinygrad_edu.support.several import is_one_shape

DEEPEST = 8  # levels of nesting in a request
MOST_INSTANCES = 10_000
LATENCIES_KEPT = 1_000


class RequestError(ValueError):
    """The client's fault. `status` is the HTTP status that says what kind."""

    def __init__(self, message: str, status: int = 422) -> None:
        super().__init__(message)
        self.status = status


def read_instances(body: bytes) -> list[Any]:
    def refuse(word: str) -> None:
        raise RequestError(f"The request holds {word}, which is not a number that a model can use.")

    too_deep = RequestError(f"The request is nested more than {DEEPEST} deep.", 400)
    try:
        request = json.loads(body, parse_constant=refuse)
    except RequestError:
        raise
    except ValueError as error:
        raise RequestError(f"The body is not valid JSON: {error}.", 400) from None
    except RecursionError:
        raise too_deep from None
    level = [request] if type(request) in (list, dict) else []
    for _ in range(DEEPEST):
        level = [
            x
            for each in level
            for x in (each.values() if type(each) is dict else each)
            if type(x) in (list, dict)
        ]
    if level:
        raise too_deep
    instances = request.get("instances") if isinstance(request, dict) else None
    if not isinstance(instances, list) or not instances:
        raise RequestError('Send {"instances": [...]}, with one entry in the list for each example.')
    if len(instances) > MOST_INSTANCES:
        raise RequestError(
            f"Send at most {MOST_INSTANCES:,} instances at a time, not {len(instances):,}.", 413
        )
    return instances


def _columns_of(model: Any) -> Columns | None:
    """Those of a model that reads raw tables: trees, or a network with a `TableEncoder`."""
    if is_network(model):
        return encoder._layout.columns if (encoder := model._encoder()) else None
    columns: Columns = model.columns_
    return columns


class Service:
    def __init__(self, model: Any) -> None:
        if not hasattr(model, "_input_summary"):
            raise TypeError(
                f"serve takes one of our networks or trees, not a {type(model).__name__}. For a file, write "
                "serve(tg.load(path))."
            )
        self.model, self.is_network = model, is_network(model)
        if self.is_network and not model.built:
            raise RuntimeError("The model has no weights yet. Train it before serving it.")
        if self.is_network and (model._output_names or not is_one_shape(model.input_shape)):
            raise ValueError(
                f"The server takes one array and answers with one, but {model} has several inputs or "
                "outputs. Wrap it in a model that slices its one input, as in x[:, :3], and joins the "
                "outputs with nn.Concatenate(). Or use deploy.export_onnx, which keeps them apart."
            )
        self.columns = _columns_of(model)
        self.shape = [len(self.columns.kinds)] if self.columns else list(model.input_shape[1:])
        self.classes = None
        if classifies(model):
            self.classes = model._classes() if self.is_network else classes_of(model)
        self.summary = model._input_summary()
        self.drift = DriftMonitor(model) if self.summary else None
        self.counts = {"requests": 0, "refused": 0, "instances": 0}
        self.latencies: deque[float] = deque(maxlen=LATENCIES_KEPT)
        self._lock = threading.Lock()

    def predict(self, body: bytes) -> dict[str, Any]:
        start, instances = time.perf_counter(), read_instances(body)
        warnings: list[str] = []
        with switched(collected_warnings, warnings):
            outputs = self._outputs(instances)
            if self.drift:
                # A model may take images of a size that the monitor cannot compare.
                with contextlib.suppress(ValueError):
                    self.drift.update(instances, outputs)
        with self._lock:
            self.counts["requests"] += 1
            self.counts["instances"] += len(instances)
            self.latencies.append(1000 * (time.perf_counter() - start))
        answer = {name: array.tolist() for name, array in self._meaning_of(outputs).items()}
        return answer | ({"warnings": list(dict.fromkeys(warnings))} if warnings else {})

    def _outputs(self, instances: list[Any]) -> Array:
        try:
            if not isinstance(instances[0], dict):
                self._check_shape(np.array(instances[0], dtype=object).shape or (1,) * (self.shape == [1]))
            if not self.columns:  # which count for themselves
                self._check_shape(self.model._read_inputs(instances).shape[1:])
            with np.errstate(all="ignore"):
                outputs = outputs_of(self.model, instances)
        except (ValueError, TypeError, OverflowError) as error:
            cause = str(error).partition(" Fill gaps")[0]  # the rest is for the model's maker
            raise RequestError(cause) from None
        if not np.isfinite(outputs).all():
            raise RequestError("The prediction overflowed: the inputs are far too large.")
        return outputs

    def _meaning_of(self, outputs: Array) -> dict[str, Array]:
        """`predictions` are what `predict` gives: from a network its outputs, and from trees labels."""
        if self.classes is None:
            return {"predictions": outputs}
        if self.is_network:
            chosen, chances = self.model._classes_from(outputs), self.model._probabilities_from(outputs)
        else:
            chosen, chances = labels_from(outputs, True, classes=self.classes), outputs
        predictions = outputs if self.is_network else chosen
        return {
            "predictions": predictions,
            "classes": chosen,
            "probabilities": chances,
            "class_names": self.classes,
        }

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        if len(shape) != len(self.shape) or any(
            n not in (None, given) for n, given in zip(self.shape, shape, strict=True)
        ):
            hint = " One example is still a list of one." * (len(shape) < len(self.shape))
            raise RequestError(f"Each instance must have shape {self.shape}, not {list(shape)}.{hint}")

    def count_refusal(self) -> None:
        with self._lock:
            self.counts["requests"] += 1
            self.counts["refused"] += 1

    def health(self) -> dict[str, Any]:
        model = self.model
        about = {
            "status": "ok",
            "model": str(model),
            "input_shape": self.shape,
            "feature_names": model.feature_names,
            "classes": None if self.classes is None else self.classes.tolist(),
        }
        if self.is_network:
            return about | {
                "parameters": model.count_params(),
                "outputs_are_logits": getattr(model.loss, "from_logits", None),
            }
        return about | {"trees": len(model.nodes_)}

    def monitor(self) -> dict[str, Any]:
        with self._lock:
            counts, latencies = dict(self.counts), list(self.latencies)
        latency = {f"p{q}": float(np.percentile(latencies, q)) for q in (50, 95, 99) if latencies}
        report = self.drift.report() if self.drift else None
        return counts | {
            "latency_ms": latency,
            "drift": report and {"drifted": report.drifted, **dataclasses.asdict(report)},
        }
