"""The paper's networks over sequences (A.2): a GRU, and a head on the vector that it gives."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from crowdval.model.bbbg.loss import Batch, Loss
from crowdval.model.bbbg.network import Network
from crowdval.model.bbbg.settings import PRESETS
from crowdval.model.encoders.sequences import Sequences
from crowdval.text.themes import Themes

_WIDTH = 300
_DROPOUT = 0.5


class SequenceReader(nn.Module):
    """Standardizes the tokens' vectors, runs a GRU over them and averages its states."""

    center: Tensor
    spread: Tensor

    def __init__(self, sequences: Sequences) -> None:
        super().__init__()
        center, spread = sequences.moments
        self.register_buffer("center", torch.tensor(center))
        self.register_buffer("spread", torch.tensor(spread))
        self.gru = nn.GRU(sequences.width, _WIDTH, batch_first=True)

    def forward(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        """Return a vector for each document. ``tokens`` is padded after each one's length."""
        states: Tensor = self.gru((tokens.float() - self.center) / self.spread)[0]
        real = torch.arange(tokens.shape[1], device=tokens.device) < lengths[:, None]
        return (states * real[:, :, None]).sum(dim=1) / lengths[:, None]


class SequenceHead(nn.Module):
    """What is put on top of the GRU."""

    reads_unlabeled = False

    def logits(self, x: Tensor) -> Tensor:
        """Return each document's log-odds of being conservative."""
        raise NotImplementedError

    def forward(self, x: Tensor, sides: Tensor, share_done: float) -> Tensor:
        """Return the loss. ``sides`` (0 or 1) belong to the last rows of ``x``."""
        return binary_cross_entropy_with_logits(self.logits(x[-len(sides) :]), sides)


class PlainHead(SequenceHead):
    """Dropout, then layers of 800, 800 and 400."""

    def __init__(self) -> None:
        super().__init__()
        self.classifier = nn.Sequential(
            nn.Dropout(_DROPOUT),
            *(nn.Linear(_WIDTH, 800), nn.ReLU()),
            *(nn.Linear(800, 800), nn.ReLU()),
            *(nn.Linear(800, 400), nn.ReLU()),
            nn.Linear(400, 1),
        )

    def logits(self, x: Tensor) -> Tensor:
        logits: Tensor = self.classifier(x)
        return logits[:, 0]


class AdaptingHead(PlainHead):
    """Domain-adversarial training by gradient reversal, from labeled to unlabeled documents.

    A second classifier learns to tell the two apart. Its gradient reaches the GRU reversed and
    multiplied by ``2 / (1 + exp(-10 p)) - 1``, where p is the share of training that is done.
    """

    reads_unlabeled = True

    def __init__(self) -> None:
        super().__init__()
        self.domain = nn.Sequential(nn.Linear(_WIDTH, 400), nn.ReLU(), nn.Linear(400, 1))

    def forward(self, x: Tensor, sides: Tensor, share_done: float) -> Tensor:
        strength = 2 / (1 + math.exp(-10 * share_done)) - 1
        # This has the value of x, and -strength times its gradient.
        reversed_x = x.detach() - strength * (x - x.detach())
        is_labeled = torch.arange(len(x), device=x.device) >= len(x) - len(sides)
        domain = binary_cross_entropy_with_logits(self.domain(reversed_x)[:, 0], is_labeled.float())
        return super().forward(x, sides, share_done) + domain


class SingleBranchHead(SequenceHead):
    """The network and loss of ``sbbg``, with the GRU's output as the document vector."""

    reads_unlabeled = True

    def __init__(self) -> None:
        super().__init__()
        settings = replace(PRESETS["default"], context_branch=False)
        none = np.zeros((0, _WIDTH), np.float32)
        # SBBG's loss is weighted for documents of mean 0 and variance 1.
        self.standardize = nn.BatchNorm1d(_WIDTH, affine=False, momentum=0.2)
        self.loss = Loss(Network(settings, none), Themes([], {}, none, none, none, none), settings)

    def logits(self, x: Tensor) -> Tensor:
        network = self.loss.network
        logits: Tensor = network.classifier(network.posterior(self.standardize(x)).loc)
        return logits[:, 0]

    def forward(self, x: Tensor, sides: Tensor, share_done: float) -> Tensor:
        settings = self.loss.settings
        kl_weight = min(share_done * settings.epochs / settings.warmup, 1)
        terms = self.loss(Batch(self.standardize(x), x[:, :0], sides), kl_weight)
        return torch.stack(list(terms.values())).sum()
