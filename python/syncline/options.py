"""The keyword arguments that several calls share. None stands for an option's default."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeAlias, TypedDict

from syncline import _arrays
from syncline.results import Grouping

Array: TypeAlias = Any
"""A NumPy, PyTorch, CuPy or JAX array, a pandas frame, nested lists, or anything with DLPack."""

Progress: TypeAlias = bool | Callable[[str, int], bool | None] | None
"""True shows a line on standard error. A function gets the stage and the step, and may return
False to cancel the call, which then raises RuntimeError."""

Cue: TypeAlias = Literal["color", "texture", "cells", "contour"]
Effort: TypeAlias = Literal["fast", "normal", "best"]
Method: TypeAlias = Literal["kuramoto", "clm"]
Metric: TypeAlias = Literal["cosine", "euclidean"]


class DeviceOptions(TypedDict, total=False):
    """Where to compute.

    Attributes:
        device: "cpu", "cuda", "cuda:N", or "auto" (the default): the GPU that holds the input, or
            else the first GPU if the job repays its start-up.
        threads: CPU threads; by default all cores. They change no result.
    """

    device: str | None
    threads: int | None


class DynamicsOptions(DeviceOptions, total=False):
    """The options of the steppable dynamics, which `GroupingOptions` explains."""

    effort: Effort
    separation: float | None
    ground: float | None
    seed: int | None
    start: Grouping | Array | None
    labels: int
    storage: Literal["auto", "float32", "float16", "int8"]
    finish: bool
    max_steps: int
    coupling: float
    time_step: float
    base_frequency: float
    normalization: Literal["row_strength", "feature_count"]
    update_share: float
    significance: Array | None
    inhibition: float | None
    cooling: float


class GroupingOptions(DynamicsOptions, total=False):
    """How to group. The defaults suit any scale of the interaction and any number of groups.

    Attributes:
        method: "kuramoto" (the default), or "clm", which is slower and better on very noisy input.
        effort: "fast", "normal" (the default), or "best", which takes a second or more.
        separation: Subtracted from the interaction of every pair. More gives more groups. By
            default 0, but for vectors it comes from the data.
        ground: If given, a feature whose interactions with its group sum to less gets the label -1.
        seed: By default 0. The same seed gives the same labels on a device.
        start: An earlier `Grouping`, or its labels. Groups that persist keep theirs.
        progress: True, or a function of the stage and the step; see `Progress`.
        device, threads: See `DeviceOptions`.
        labels: How many labels or layers to start with, 100. More are added as needed.
        storage: How a dense matrix is held. "auto" takes the narrowest that loses nothing.
        finish: False returns what the dynamics alone found.
        max_steps: The most steps of the dynamics, 500.
        coupling, time_step, base_frequency, normalization, update_share: The oscillators' K, dt,
            w0, divisor of the torque, and share of the labels that a run updates in a step.
        significance, inhibition, cooling: The layers' h per feature, their J, and the factor on the
            temperature in each step of a run.
    """

    method: Method
    progress: Progress


def for_core(options: Mapping[str, Any], shape: tuple[int | None, ...] = (None,)) -> dict[str, Any]:
    """With their arrays converted. `shape` is that of the labels."""
    converted = dict(options)
    if (start := options.get("start")) is not None:
        known = isinstance(start, Grouping)
        labels = _arrays.labels(start.labels if known else start, "start", shape)
        converted["start"] = labels, start.next_label if known else 0
    if (significance := options.get("significance")) is not None:
        converted["significance"] = _arrays.floats(significance, "significance", (None,))
    return converted
