"""Grouping the pixels of images."""

from syncline import _arrays, _core, _inputs
from syncline._frameworks import in_kind
from syncline.devices import shared_context
from syncline.learning import InteractionModel, core_of
from syncline.options import Array, Cue, Effort, Method, Progress, for_core
from syncline.results import Grouping, make_grouping


def group_image(
    image: Array,
    cue: Cue | None = None,
    *,
    model: InteractionModel | None = None,
    separation: float = 0,
    method: Method = "kuramoto",
    effort: Effort = "normal",
    start: Grouping | Array | None = None,
    seed: int | None = 0,
    progress: Progress = None,
    device: str | None = "auto",
    threads: int | None = None,
) -> Grouping:
    """Groups the pixels of an image. The labels have its height and width, and 0 is the ground.

    Args:
        image: Grey, or with up to four channels last: grey or sRGB, with or without alpha. Any
            range of values will do. It may also be a Pillow image.
        cue: "color" (the default), "texture", "cells" or "contour". With a model, the model's.
        model: From an `ImageTrainer`, in place of the cue's own interaction.
        separation: In log-odds. More gives more groups. Try 1 or -1 for colour and texture, and 3
            or -3 for the others.
        start: The grouping of a video's previous frame. Groups that persist keep their labels.
        method, effort, seed, progress, device, threads: See `GroupingOptions`.
    """
    options = {
        "cue": cue,
        "separation": separation,
        "method": method,
        "effort": effort,
        "start": start,
        "seed": seed,
        "progress": progress,
    }
    context = shared_context({"device": device, "threads": threads})
    pixels = _inputs.image(image, context)
    settings = for_core(options, tuple(pixels.shape[:2]))
    return make_grouping(_core.group_image(context, pixels, core_of(model), settings), image)


def draw_overlay(image: Array, grouping: Grouping | Array) -> Array:
    """Draws a grouping, or labels, on their image: a tint for each group, and lines between them.

    Returns:
        Height x width x 3 bytes of sRGB.
    """
    context = shared_context({})
    pixels = _inputs.image(image, context)
    given = grouping.labels if isinstance(grouping, Grouping) else grouping
    labels = _arrays.labels(given, "the grouping", tuple(pixels.shape[:2]))
    return in_kind(_core.draw_overlay(context, pixels, labels), image)
