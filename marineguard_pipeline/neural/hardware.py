"""Where the network runs, in which precision, and on which threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self, TypeVar

import torch

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16}
_MOST_WORKERS = 8
"""Python's own part of a piece runs under one lock, which bounds what more threads can give."""

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers:
    """Threads that each take whole pieces of a graph, in place of torch's own threads.

    Torch splits each operation and waits for all its parts, thousands of times a step. That is
    slower on an idle machine, and over ten times slower when another program holds a core.
    """

    def __init__(self, device: torch.device) -> None:
        self._threads = torch.get_num_threads()
        self.count = min(self._threads, _MOST_WORKERS) if device.type == "cpu" else 1
        self._pool = ThreadPoolExecutor(self.count, initializer=torch.init_num_threads)

    def __enter__(self) -> Self:
        torch.set_num_threads(1)  # Threads that start later take this too.
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)
        torch.set_num_threads(self._threads)

    def map(self, job: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Results in the order of the items, so that sums of them are reproducible.

        Only a few items are taken ahead, so that memory does not grow with their number.
        """
        if self.count == 1:
            yield from map(job, items)
            return
        job = torch.set_grad_enabled(torch.is_grad_enabled())(job)
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(self._pool.submit(job, item))
            if len(running) > 2 * self.count:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fuses_attention(device: torch.device) -> bool:
    """The fused kernel also works out the pairs that it masks, which only a GPU can afford."""
    return device.type != "cpu"


def has_bf16(device: torch.device) -> bool:
    """Whether bf16 runs in hardware. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def choose_precision(wanted: str, device: torch.device) -> str:
    if wanted != "auto":
        return wanted
    return "bf16" if has_bf16(device) else "fp32"
