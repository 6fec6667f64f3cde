"""Improving a movement by trial and error: PI² and its relatives."""

from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from syncline import _arrays, _core
from syncline._ranks import Communicator, together
from syncline.costs import BatchCost, Cost, Trajectories, as_cost
from syncline.devices import Context
from syncline.dmp import DMP
from syncline.options import Array, Progress


class LearningCurve(NamedTuple):
    """An entry for each update."""

    mean: NDArray[np.float64]  #: The cost of the rollout without noise.
    best: NDArray[np.float64]  #: The least cost so far.


class PolicySearch:
    """Improves the weights of a DMP's joints by trying noisy ones.

    Each policy of a discrete movement ends at rest at its goal. A rollout whose cost is infinite or
    NaN counts as failed.

    Args:
        cost: From `syncline.costs`, or a function of `Trajectories`. `ask` and `tell` need none.
        optimizer: "pi_bb" is PI² per episode, "pi2" the full form with cost-to-go, "cma" also
            adapts the noise's covariance, and "power" is PoWeR.
        rollouts: In each update. The first of them has no noise.
        steps: Into how many the trajectories cut the duration. By default a multiple of 100.
        exploration: The noise's standard deviation in position, for all joints or for each. By
            default a tenth of the largest range of a joint.
        decay: Its factor after each update, until it is a hundredth of what it was.
        temperature: A cost that is higher by this has 1 / e of the weight. By default it follows
            the costs' spread.
        elites: The best rollouts that PoWeR keeps.
        learn_goal: Whether the goal moves too. By default it does if there is a cost on the goal.
        comm: An mpi4py communicator, whose ranks then split the rollouts. All make the same calls.
            A function of `Trajectories`, `ask`, `candidate` and `tell` see only the rank's own.

    >>> from syncline import costs
    >>> dmp = DMP(n_basis=10).reach([0, 0], [1, 0])
    >>> better = PolicySearch(dmp, costs.via_point(0.5, [0.4, 0.3])).run(100).best
    >>> better.rollout([0, 0.5]).positions[1].round(2)
    array([0.4, 0.3])
    """

    def __init__(
        self,
        dmp: DMP,
        cost: Cost | BatchCost | None = None,
        *,
        optimizer: Literal["pi_bb", "pi2", "cma", "power"] = "pi_bb",
        rollouts: int = 64,
        steps: int | None = None,
        exploration: Array | None = None,
        decay: float = 0.98,
        temperature: float | None = None,
        elites: int = 10,
        learn_goal: bool | None = None,
        seed: int = 0,
        device: str = "auto",
        threads: int | None = None,
        comm: Communicator = None,
    ) -> None:
        noise = None if exploration is None else _arrays.doubles(exploration, "exploration", 1)
        options = {
            "optimizer": optimizer,
            "rollouts": rollouts,
            "steps": steps,
            "exploration": noise,
            "decay": decay,
            "temperature": temperature,
            "elites": elites,
            "learn_goal": learn_goal,
            "seed": seed,
        }
        self._dmp, self._comm = dmp.adapted(), comm
        self._core = _core.PolicySearch(
            Context({"device": device, "threads": threads}, comm),
            dmp._state.model,
            _core.Cost() if cost is None else as_cost(cost)._core,
            options,
        )

    def run(self, updates: int, *, progress: Progress = None) -> Self:
        """Makes more updates. After an exception, those that were done still stand."""
        self._core.run(updates, progress)
        return self

    def ask(self) -> Trajectories:
        """The next update's rollouts, for a robot or a simulator. They stay until `tell`."""
        times, values = self._core.ask()
        return Trajectories(times, *values)

    def candidate(self, rollout: int) -> DMP:
        """One of them, to run as a `Movement`."""
        return self._dmp._with_model(self._core.candidate(rollout))

    def tell(self, costs: Array) -> None:
        """Makes the update, from a cost for each rollout or for each rollout and time."""
        self._core.tell(together(self._comm, lambda: _arrays.columns(costs, "costs")))

    @property
    def best(self) -> DMP:
        """The rollout with the least cost so far."""
        return self._dmp._with_model(self._core.best())

    @property
    def mean(self) -> DMP:
        """The policy that the next rollouts are drawn around."""
        return self._dmp._with_model(self._core.mean())

    @property
    def curve(self) -> LearningCurve:
        """The costs of all updates so far."""
        return LearningCurve(*self._core.curve())

    @property
    def device(self) -> str:
        """Where it computes: "cpu" or "cuda:N"."""
        return self._core.device()
