"""Update rules. Torch's own count their steps on the host, except in a mode for CUDA alone."""

import torch
from torch import Tensor


class Optimizer:
    """Steps of one size, by the gradient's sign."""

    def start(self, parameters: Tensor) -> None:
        self.first, self.second = torch.zeros_like(parameters), torch.zeros_like(parameters)

    def direct(self, gradient: Tensor, step: Tensor) -> Tensor:
        """Give the change at a rate of one. `step` counts from zero."""
        return gradient.sign()


class Adam(Optimizer):
    def __init__(self, momentum: float = 0.9, memory: float = 0.999) -> None:
        self.momentum, self.memory = momentum, memory

    def direct(self, gradient: Tensor, step: Tensor) -> Tensor:
        mean = self.first.lerp_(gradient, 1 - self.momentum) / (1 - self.momentum ** (step + 1))
        self.second.lerp_(gradient.square(), 1 - self.memory)
        return mean / ((self.second / (1 - self.memory ** (step + 1))).sqrt() + 1e-8)


class Adadelta(Optimizer):
    def direct(self, gradient: Tensor, step: Tensor) -> Tensor:
        self.second.lerp_(gradient.square(), 0.1)
        change = gradient * ((self.first + 1e-6) / (self.second + 1e-6)).sqrt()
        self.first.lerp_(change.square(), 0.1)
        return change
