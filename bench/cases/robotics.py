from functools import partial
from importlib.util import find_spec

import numpy as np
import torch
from scipy.interpolate import NdBSpline, make_interp_spline
from scipy.special import softmax

import syncline
from cases import Call, Calls, Case
from compare_manifolds import LIMITS, scipy_inverses, tip, torch_error, torch_step
from objective_worlds import World
from syncline import costs


def manifolds(rows: int, device: str) -> Calls:
    random = np.random.default_rng(0)
    latent = random.normal(size=(rows, 3))
    y = np.sin(latent @ random.normal(0, 0.4, (3, 11))) + 0.02 * random.normal(size=(rows, 11))
    tensors = torch.tensor(latent, dtype=torch.float32, requires_grad=True), torch.tensor(y).float()
    error = partial(syncline.ukr_error, latent, y, device=device)
    yield Call("ukr_error", error, "PyTorch", partial(torch_step, torch_error, *tensors))
    own = syncline.UKR(3, steps=100, drop_outliers=False, device=device)
    yield Call("UKR.fit", partial(own.fit, y))
    yield Call("UKR.transform", partial(own.transform, y))
    x = own.embedding_

    def smooth() -> object:
        return softmax(x @ x.T - 0.5 * (x * x).sum(axis=1), axis=1) @ y

    yield Call("UKR.inverse_transform", partial(own.inverse_transform, x), "NumPy", smooth)


def maps(count: int, device: str) -> Calls:
    angles = np.random.default_rng(0).uniform(LIMITS[:, 0], LIMITS[:, 1], (count, 3))
    own = syncline.PSOM((6, 6, 6), bounds=LIMITS, device=device)
    own.fit(np.c_[own.grid(), tip(own.grid())])
    # Splines of this degree through six nodes are the same polynomials.
    coefficients, knots = own.nodes_, []
    for axis in own.axes_:
        spline = make_interp_spline(axis, coefficients, 5)
        coefficients = np.moveaxis(spline.c, 0, 2)
        knots.append(spline.t)
    peer = NdBSpline(tuple(knots), coefficients, 5)
    yield Call("PSOM.map", partial(own.map, angles), "SciPy's NdBSpline", partial(peer, angles))
    tips = tip(angles[: count // 20 + 1])
    completion = partial(own.complete, np.c_[np.full_like(tips, np.nan), tips])
    yield Call(
        "PSOM.complete, a twentieth",
        completion,
        "SciPy's least_squares",
        partial(scipy_inverses, own, tips),
    )
    learner = syncline.PSOM((4, 4, 4), device=device)
    yield Call("PSOM.fit_samples", partial(learner.fit_samples, np.c_[angles, tip(angles)]))
    arm = syncline.Arm([0.5, 0.3, 0.2])

    def reach() -> object:
        turns = angles.cumsum(axis=1)
        return np.c_[np.cos(turns) @ [0.5, 0.3, 0.2], np.sin(turns) @ [0.5, 0.3, 0.2]]

    yield Call("Arm.end_point", partial(arm.end_point, angles), "NumPy", reach)


def movements(samples: int, device: str) -> Calls:
    t, name = np.linspace(0, 1, samples), "movement_primitives"
    x = np.sin(np.outer(t * t * (3 - 2 * t), [1, 2, 3, 5, 8]))
    dmp = syncline.DMP(13)
    fit_peer = roll_out_peer = None
    # It is compiled on installation, so a GPU bundle lacks it. A GPU run times no peers.
    if find_spec(name):
        from movement_primitives.dmp import DMP

        peer = DMP(5, dt=t[1], int_dt=t[1], n_weights_per_dim=13)
        fit_peer = partial(peer.imitate, t, x)
        roll_out_peer = partial(peer.open_loop, step_function="euler-cython")
    yield Call("DMP.fit", partial(dmp.fit, t, x), name, fit_peer)
    yield Call("DMP.rollout", partial(dmp.rollout, t), name, roll_out_peer)

    def control() -> object:
        movement = dmp.movement()
        return [movement.step(t[1]) for _ in t]

    def peer_control() -> None:
        peer.reset()
        state = x[0], np.zeros(5)
        for _ in t:
            state = peer.step(*state, step_function="euler-cython")

    yield Call("Movement.step", control, name, peer_control if fit_peer else None)
    cost = costs.via_point(0.4, np.zeros(5)) + costs.joint_limits(-0.9, 0.9)
    search = syncline.PolicySearch(dmp, cost, rollouts=samples, device=device)
    yield Call("PolicySearch.run", partial(search.run, 10))
    yield Call(
        "PolicySearch.ask and tell", lambda: search.tell(search.ask().positions[:, 9, 0] ** 2)
    )


def objectives(count: int, device: str) -> Calls:
    world = World("Rounded cones", 0, steps=37)
    paths = world.show(world.draw_tasks(count))
    shown, points = [(world.times, path) for path in paths], paths.reshape(-1, 2)
    flat = syncline.Objective(device=device)
    yield Call("Objective.fit", partial(flat.fit, shown))
    yield Call("Objective.gradients", partial(flat.gradients, points))
    yield Call("Objective.imitate", lambda: [flat.imitate(path[0], world.times) for path in paths])
    own = syncline.ObjectiveDictionary(4, max_iterations=30, device=device)
    yield Call("ObjectiveDictionary.fit", partial(own.fit, shown))
    yield Call("ObjectiveDictionary.infer", lambda: [own.infer([one]) for one in shown])


CASES = [
    Case(manifolds, "rows of 11", (30, 1300, 4100)),
    Case(maps, "points", (100, 3000, 30_000)),
    Case(movements, "samples or rollouts", (30, 700, 7000)),
    Case(objectives, "demonstrations", (12, 170, 1700)),
]
