"""Perceptual grouping and robot learning on CPUs and CUDA GPUs.

>>> import syncline
>>> syncline.group([[0, 1, -1], [1, 0, -1], [-1, -1, 0]]).labels
array([0, 0, 1], dtype=int32)
"""

from typing import TYPE_CHECKING

try:
    from syncline import _core
except ImportError as error:
    error.add_note(
        "Syncline needs the libraries that it was built with. On Debian and Ubuntu: "
        "apt install libfmt-dev libhwy-dev libopenblas-openmp-dev libzip-dev"
    )
    raise

from syncline import costs, expansions, gestalt, kernels
from syncline.associative import AssociativeReservoir, Completion
from syncline.bpdc import BPDC
from syncline.costs import Arm, Trajectories
from syncline.devices import Gpu, Hardware, hardware
from syncline.dmp import DMP, Movement, Trajectory
from syncline.dynamics import CompetitiveLayerModel, KuramotoNetwork
from syncline.echo_state import (
    EchoStateClassifier,
    EchoStateNetwork,
    LiquidStateClassifier,
    LiquidStateMachine,
    ReservoirSetting,
)
from syncline.estimator import NotFittedError
from syncline.gaussian_process import GaussianProcess, log_evidence
from syncline.grouping import contour_interaction, group, group_edges, group_features
from syncline.image import draw_overlay, group_image
from syncline.kernel_machines import KernelPerceptron, KernelRidge
from syncline.learning import ImageTrainer, InteractionModel, learn
from syncline.linear import BayesianLinearRegression, ExtremeLearningMachine
from syncline.mlp import MLP
from syncline.objectives import (
    Objective,
    ObjectiveDictionary,
    OwnFeatures,
    UnderdeterminedWarning,
    descend,
)
from syncline.options import GroupingOptions
from syncline.policy_search import LearningCurve, PolicySearch
from syncline.psom import PSOM, Inversion
from syncline.reservoir import (
    EchoStateTest,
    Liquid,
    Reservoir,
    ReservoirState,
    ReservoirWeights,
    spectral_radius,
)
from syncline.results import Grouping
from syncline.ukr import UKR, Projection, ukr_error

if TYPE_CHECKING:
    from syncline.cluster import Clusterer as Clusterer
else:

    def __getattr__(name: str) -> object:
        # It needs scikit-learn, which is optional and slow to import.
        if name == "Clusterer":
            from syncline.cluster import Clusterer

            return Clusterer
        raise AttributeError(f"module 'syncline' has no attribute {name!r}")


__version__ = _core.version()

__all__ = [
    "BPDC",
    "DMP",
    "MLP",
    "PSOM",
    "UKR",
    "Arm",
    "AssociativeReservoir",
    "BayesianLinearRegression",
    "CompetitiveLayerModel",
    "Completion",
    "EchoStateClassifier",
    "EchoStateNetwork",
    "EchoStateTest",
    "ExtremeLearningMachine",
    "GaussianProcess",
    "Gpu",
    "Grouping",
    "GroupingOptions",
    "Hardware",
    "ImageTrainer",
    "InteractionModel",
    "Inversion",
    "KernelPerceptron",
    "KernelRidge",
    "KuramotoNetwork",
    "LearningCurve",
    "Liquid",
    "LiquidStateClassifier",
    "LiquidStateMachine",
    "Movement",
    "NotFittedError",
    "Objective",
    "ObjectiveDictionary",
    "OwnFeatures",
    "PolicySearch",
    "Projection",
    "Reservoir",
    "ReservoirSetting",
    "ReservoirState",
    "ReservoirWeights",
    "Trajectories",
    "Trajectory",
    "UnderdeterminedWarning",
    "contour_interaction",
    "costs",
    "descend",
    "draw_overlay",
    "expansions",
    "gestalt",
    "group",
    "group_edges",
    "group_features",
    "group_image",
    "hardware",
    "kernels",
    "learn",
    "log_evidence",
    "spectral_radius",
    "ukr_error",
]
