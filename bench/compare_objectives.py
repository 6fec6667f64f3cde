"""A dictionary of objectives: its iteration beside NumPy's, and what it learns."""

import argparse
import time

import numpy as np

import objective_peers as peers
import syncline
from harness import best_of, make_parser, timed
from objective_worlds import SHAPES, Doubles, World
from syncline.expansions import PolynomialTerms, RadialBases

ITERATIONS = 20


def time_iterations(arguments: argparse.Namespace) -> None:
    world = World("log(1 + r²)", 0, steps=100)
    paths = world.show(world.draw_tasks(arguments.demonstrations))
    centres = np.stack(np.meshgrid(*[np.linspace(-2, 2, 10)] * 2), axis=-1).reshape(-1, 2)
    dictionary = syncline.ObjectiveDictionary(
        features=RadialBases(centres=centres, lengths=0.6),
        restarts=1,
        max_iterations=ITERATIONS + 1,
        tolerance=0,
        device=arguments.device,
    )
    stamps: dict[int, float] = {}

    def stamp(stage: str, step: int) -> None:
        if stage == "alternation":
            stamps.setdefault(step, time.perf_counter())

    shown = [(world.times, path) for path in paths]
    dictionary.fit(shown[:100])
    began = time.perf_counter()
    dictionary.fit(shown, progress=stamp)
    seconds = np.diff(list(stamps.values())).min()

    reduced, reducing = timed(peers.reduce, world.times, paths, centres, 0.6)
    print(
        f"{len(paths)} demonstrations of 100 steps, 100 features: reduced and started in "
        f"{stamps[0] - began:.2f} s, NumPy {reducing:.2f} s; "
        f"an iteration in {1e3 * seconds:.1f} ms"
    )
    for packed, name in ((False, "whole matrices"), (True, "packed triangles")):
        _, peer = best_of(ITERATIONS, peers.Alternation(reduced[0], reduced[1], 6, packed).iterate)
        print(f"  NumPy on {name}: {1e3 * peer:.1f} ms, {peer / seconds:.1f} x")


def correlations(dictionary: syncline.ObjectiveDictionary, world: World, paths: Doubles) -> Doubles:
    """Of each true primitive's gradient field with each learned one's, where there is data."""
    points = paths.reshape(-1, 2)
    fields = np.concatenate([world.gradients(points), dictionary.gradients(points)], axis=1)
    return np.asarray(np.corrcoef(fields.transpose(1, 0, 2).reshape(12, -1)))[:6, 6:]


def measure_world(world: World, device: str) -> list[float]:
    tasks = world.draw_tasks(400)
    paths, t = world.show(tasks), world.times
    shown = [(t, path) for path in paths]
    known = syncline.ObjectiveDictionary(device=device).fit(shown, tasks)
    plain, seconds = timed(syncline.ObjectiveDictionary(device=device).fit, shown)
    sparse = syncline.ObjectiveDictionary(sparse=True, device=device).fit(shown)

    flat = [syncline.Objective(own, device=device) for own in (None, PolynomialTerms(2))]

    new, errors = world.draw_tasks(100), []
    for truth, *thrice in zip(
        world.show(new, 0), *(world.show(new) for _ in range(3)), strict=True
    ):
        seen = [(t, path) for path in thrice]
        found = [model.imitate(model.infer(seen), truth[0], t) for model in (plain, sparse)]
        found += [model.fit(seen).imitate(truth[0], t) for model in flat]
        gaps = np.sqrt(((found - truth) ** 2).sum(axis=2).mean(axis=1))
        errors.append(gaps / np.linalg.norm(truth[-1] - truth[0]))
    return [
        correlations(known, world, paths).diagonal().min(),
        correlations(sparse, world, paths).max(axis=1).mean(),
        *np.median(errors, axis=0),
        seconds,
    ]


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--demonstrations", type=int, default=10_000, help="for the timing")
    parser.add_argument("--seeds", type=int, default=5, help="worlds of each shape")
    arguments = parser.parse_args()
    time_iterations(arguments)
    for shape in SHAPES:
        results = [measure_world(World(shape, n), arguments.device) for n in range(arguments.seeds)]
        known, sparse, plain_error, sparse_error, *flat, seconds = np.transpose(results)
        print(
            f"{shape}: correlation at least {known.min():.3f} with known coefficients, "
            f"{sparse.mean():.3f} on average if sparse; imitation errs by {plain_error.mean():.1%} "
            f"(at most {plain_error.max():.1%}), sparse {sparse_error.mean():.1%}, "
            f"flat {flat[0].mean():.1%}, flat and quadratic {flat[1].mean():.1%}; "
            f"a fit takes {seconds.mean():.2f} s"
        )


if __name__ == "__main__":
    main()
