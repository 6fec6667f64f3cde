"""The hardware, and the contexts through which calls use it."""

import os
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from syncline import _core
from syncline._ranks import Communicator, handle_of


@dataclass(frozen=True)
class Gpu:
    """A CUDA device. A compute capability of 90 stands for 9.0."""

    name: str
    memory_bytes: int
    compute_capability: int


@dataclass(frozen=True)
class Hardware:
    """What Syncline can compute on. `gpus[n]` is the device "cuda:n"."""

    threads: int
    vector_instructions: str
    gpus: tuple[Gpu, ...]
    why_no_gpu: str


def hardware() -> Hardware:
    """Lists the CPU threads and the GPUs. `why_no_gpu` is empty if the first GPU is usable."""
    found = shared_context({}).hardware()
    gpus = tuple(Gpu(gpu.name, gpu.memory_bytes, gpu.compute_capability) for gpu in found.gpus)
    return Hardware(found.threads, found.vector_instructions, gpus, found.why_no_gpu)


class Context(_core.Context):
    """Use one from one thread at a time."""

    def __init__(self, options: Mapping[str, Any], comm: Communicator = None) -> None:
        device, threads = options.get("device"), options.get("threads")
        # Libraries of arrays number their CPUs too.
        self.device = "auto" if device is None else str(device).replace("cpu:0", "cpu")
        module = os.environ.get("SYNCLINE_CUDA_MODULE", "")
        super().__init__(self.device, 0 if threads is None else threads, module, handle_of(comm))

    def settle(self, device: str) -> None:
        """From now on, arrays are to be read on this device alone."""
        self.device = device

    def stream(self, gpu: int) -> int | None:
        """None if an array on that GPU is to be computed on the CPU."""
        if self.device == "cpu":
            return None
        try:
            return self.start_gpu(gpu)
        except RuntimeError:
            if self.device == "auto":  # As in a build without CUDA.
                return None
            raise


class _Contexts(threading.local):
    def __init__(self) -> None:
        self.by_choice: dict[object, Context] = {}


_contexts = _Contexts()
# A forked child cannot use its parent's GPUs.
os.register_at_fork(after_in_child=lambda: _contexts.by_choice.clear())


def shared_context(options: Mapping[str, Any]) -> Context:
    """The calling thread's, so that a GPU is started once."""
    contexts, choice = _contexts.by_choice, (options.get("device"), options.get("threads"))
    if (context := contexts.get(choice)) is None:
        context = contexts[choice] = Context(options)
    return context
