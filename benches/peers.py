#!/usr/bin/env python3
"""Time an epoch of rbmscope and of its peers on the same rows, and print the ratios.

    pip install numpy scikit-learn torch
    python3 benches/peers.py

Each side trains 784x500 in batches of 50 on one thread. The sides take turns, and each one's best time counts.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.neural_network import BernoulliRBM
from threadpoolctl import threadpool_limits

PIXELS, HIDDEN, BATCH = 784, 500, 50
RATE, MASK_RATE = 0.1, 0.5

Rows = NDArray[np.float32]


def build_benchmark() -> str:
    """Return the path of rbmscope's side."""
    command = ["cargo", "bench", "--bench=training", "--no-run", "--message-format=json-render-diagnostics"]
    output = subprocess.check_output(command, cwd=Path(__file__).parent)
    messages = [json.loads(line) for line in output.splitlines()]
    return next(str(m["executable"]) for m in messages if m.get("executable") and m["target"]["name"] == "training")


class TorchRbm:
    """CD as fast as we can write it in PyTorch: biases fused into the products, and no allocation in a chain."""

    def __init__(self, steps: int, *, small_start: bool) -> None:
        self.steps = steps
        self.weights = torch.empty(PIXELS, HIDDEN)
        if small_start:
            self.weights.normal_(0, 0.01)
        else:
            self.weights.uniform_(-1, 1)
        self.acting = self.weights
        self.visible_bias, self.hidden_bias = torch.zeros(PIXELS), torch.zeros(HIDDEN)
        # The data's rows lie above the chains', so that one product gives the gradient.
        self.x, self.p = torch.empty(2 * BATCH, PIXELS), torch.empty(2 * BATCH, HIDDEN)
        self.h, self.chances = torch.empty(BATCH, HIDDEN), torch.empty(BATCH, PIXELS)

    def train_batch(self, batch: torch.Tensor) -> None:
        (data, chains), (of_data, of_chains) = self.x.split(BATCH), self.p.split(BATCH)
        data.copy_(batch)
        p = torch.addmm(self.hidden_bias, data, self.acting, out=of_data).sigmoid_()
        for _ in range(self.steps):
            self.h.uniform_().lt_(p)
            torch.addmm(self.visible_bias, self.h, self.acting.T, out=self.chances).sigmoid_()
            chains.uniform_().lt_(self.chances)
            p = torch.addmm(self.hidden_bias, chains, self.acting, out=of_chains).sigmoid_()
        of_chains.neg_()
        self.visible_bias.add_((data - chains).sum(0), alpha=RATE / BATCH)
        self.hidden_bias.add_(self.p.sum(0), alpha=RATE / BATCH)
        self.update_weights()

    def update_weights(self) -> None:
        self.weights.addmm_(self.x.T, self.p, alpha=RATE / BATCH)


class TorchNcg(TorchRbm):
    """The same with a mask that NCG learns, from density 0.1."""

    def __init__(self, steps: int) -> None:
        super().__init__(steps, small_start=False)
        self.mask = torch.rand(PIXELS, HIDDEN).lt_(0.1)
        self.strength = 0.5 * (self.mask + torch.rand(PIXELS, HIDDEN))
        self.acting = self.weights * self.mask
        self.gradient = torch.empty(PIXELS, HIDDEN)

    def update_weights(self) -> None:
        torch.mm(self.x.T, self.p, out=self.gradient)
        self.strength.addcmul_(self.gradient, self.weights, value=MASK_RATE / BATCH).clamp_(0, 1)
        self.weights.addcmul_(self.gradient, self.mask, value=RATE / BATCH)
        torch.ge(self.strength, 0.5, out=self.mask)
        torch.mul(self.weights, self.mask, out=self.acting)


class TorchMasked(TorchRbm):
    """The same under a fixed random mask, with dense products."""

    def __init__(self, steps: int, density: float) -> None:
        super().__init__(steps, small_start=True)
        self.mask = torch.rand(PIXELS, HIDDEN).lt_(density)
        self.weights.mul_(self.mask)

    def update_weights(self) -> None:
        super().update_weights()
        self.weights.mul_(self.mask)


class TorchSparse(TorchRbm):
    """The same with sparse matrices, which need a row for each unit and a column for each chain."""

    def __init__(self, steps: int, density: float) -> None:
        self.steps = steps
        links = torch.rand(PIXELS, HIDDEN).lt_(density).to_sparse_csr()
        rows, columns, count = links.crow_indices().int(), links.col_indices().int(), len(links.values())
        self.down = torch.sparse_csr_tensor(rows, columns, 0.01 * torch.randn(count), (PIXELS, HIDDEN))
        numbered = torch.sparse_csr_tensor(rows, columns, torch.arange(count), (PIXELS, HIDDEN)).to_sparse_csc()
        self.twins = numbered.values()
        weights = self.down.values()[self.twins]
        self.up = torch.sparse_csr_tensor(numbered.ccol_indices(), numbered.row_indices(), weights, (HIDDEN, PIXELS))
        self.visible_bias, self.hidden_bias = torch.zeros(PIXELS, 1), torch.zeros(HIDDEN, 1)
        self.h, self.chains = torch.empty(HIDDEN, BATCH), torch.empty(PIXELS, BATCH)

    def train_batch(self, batch: torch.Tensor) -> None:
        data = batch.T.contiguous()
        p = of_data = torch.addmm(self.hidden_bias, self.up, data).sigmoid_()
        for _ in range(self.steps):
            self.h.uniform_().lt_(p)
            self.chains.uniform_().lt_(torch.addmm(self.visible_bias, self.down, self.h).sigmoid_())
            p = torch.addmm(self.hidden_bias, self.up, self.chains).sigmoid_()
        x, p = torch.cat([data, self.chains], 1), torch.cat([of_data, p.neg_()], 1)
        self.visible_bias.add_((data - self.chains).sum(1, keepdim=True), alpha=RATE / BATCH)
        self.hidden_bias.add_(p.sum(1, keepdim=True), alpha=RATE / BATCH)
        self.down = torch.sparse.sampled_addmm(self.down, x, p.T, alpha=RATE / BATCH)
        torch.index_select(self.down.values(), 0, self.twins, out=self.up.values())


def torch_seconds(start: Callable[[], TorchRbm], rows: Rows) -> float:
    with torch.inference_mode():
        model, data = start(), torch.from_numpy(rows)
        began = time.perf_counter()
        for batch in torch.randperm(len(rows)).split(BATCH):
            model.train_batch(data[batch])
        return time.perf_counter() - began


def sparse_seconds(steps: int, density: float, rows: Rows) -> float:
    """Time both ways of training under a mask, and return the quicker."""
    return min(torch_seconds(partial(way, steps, density), rows) for way in (TorchMasked, TorchSparse))


def scikit_learn_seconds(rows: Rows) -> float:
    model = BernoulliRBM(HIDDEN, learning_rate=RATE, batch_size=BATCH, n_iter=1)
    began = time.perf_counter()
    model.fit(rows)
    return time.perf_counter() - began


# The names are those of the cases in training.rs.
PEERS: dict[str, tuple[str, Callable[[Rows], float]]] = {
    "CD-10": ("PyTorch", partial(torch_seconds, partial(TorchRbm, 10, small_start=False))),
    "CD-10 from small weights": ("PyTorch", partial(torch_seconds, partial(TorchRbm, 10, small_start=True))),
    "NCG CD-10": ("PyTorch", partial(torch_seconds, partial(TorchNcg, 10))),
    "CD-1": ("PyTorch", partial(torch_seconds, partial(TorchRbm, 1, small_start=False))),
    "PCD-1": ("scikit-learn", scikit_learn_seconds),
    **{
        f"CD-{steps} at {percent} %": ("PyTorch", partial(sparse_seconds, steps, percent / 100))
        for steps in (10, 1)
        for percent in (10, 2)
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repeats", type=int, default=5, help="turns that each side gets (default: 5)")
    parser.add_argument("--benchmark", help="the program of benches/training.rs, if it is already built")
    arguments = parser.parse_args()
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")

    benchmark = arguments.benchmark or build_benchmark()
    pixels = np.frombuffer(subprocess.check_output([benchmark, "rows"]), np.uint8)
    rows = pixels.reshape(-1, PIXELS).astype(np.float32)
    torch.set_num_threads(1)
    # Subnormal numbers would slow PyTorch down for no gain.
    torch.set_flush_denormal(True)
    print(f"{'Seconds for an epoch':<26}{'rbmscope':>9}{'Peer':>8}{'Ratio':>7}")
    with threadpool_limits(1):
        for case, (peer, peer_seconds) in PEERS.items():
            turns = [
                (float(subprocess.check_output([benchmark, "epoch", case])), peer_seconds(rows))
                for _ in range(arguments.repeats)
            ]
            ours, theirs = (min(times) for times in zip(*turns, strict=True))
            print(f"{case:<26}{ours:9.2f}{theirs:8.2f}{theirs / ours:7.1f}  {peer}", flush=True)


if __name__ == "__main__":
    main()
