"""What training minimizes: the paper's equation 3, its anchors (A.4) and the labels' loss."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.distributions import Distribution, Normal
from torch.nn import functional

from crowdval.model.bbbg.network import Network
from crowdval.model.bbbg.settings import NetworkSettings
from crowdval.text.themes import Themes

_AXIS_MEMORY = 0.98
_NEIGHBOR_TEMPERATURE = 0.1


@dataclass(frozen=True)
class Batch:
    """Documents, their starting theme weights, and the sides (0 or 1) of the last few."""

    x: Tensor
    start_weights: Tensor
    sides: Tensor


class Loss(nn.Module):
    """The weighted terms of the loss, and the running estimate of each polarization axis."""

    start: Tensor
    neighbors: Tensor
    slants: Tensor
    mass: Tensor
    sums: Tensor

    def __init__(self, network: Network, themes: Themes, settings: NetworkSettings) -> None:
        super().__init__()
        self.network = network
        self.settings = settings
        count, width = network.themes.shape
        fixed = {"start": themes.vectors, "neighbors": themes.neighbors, "slants": themes.slants}
        for name, values in fixed.items():
            self.register_buffer(name, torch.tensor(values), persistent=False)
        self.register_buffer("mass", torch.zeros(2, count, 1))
        self.register_buffer("sums", torch.zeros(2, count, width))

    def forward(self, batch: Batch, kl_weight: float) -> dict[str, Tensor]:
        """Return each term by name; their sum is the loss."""
        network, settings, size = self.network, self.settings, len(batch.x)
        encoded = network.posterior(torch.cat([batch.x, network.pseudo_inputs]))
        posterior = Normal(encoded.loc[:size], encoded.scale[:size], validate_args=False)
        modes = Normal(encoded.loc[size:], encoded.scale[size:], validate_args=False)
        z = posterior.rsample()
        theta = network.weigh(batch.x)
        context, position = network.generate(z, theta)
        logits = network.classifier(z)[:, 0].float()
        weights = (layer.weight for layer in network.classifier if isinstance(layer, nn.Linear))
        terms = {
            # Where x is itself learned, it is not moved toward its reconstruction.
            "reconstruction": _squared(batch.x.detach() - context - position) / 2,
            "kl": kl_weight * vamp_divergence(z, posterior, modes),
            "labels": settings.label_weight
            * functional.binary_cross_entropy_with_logits(logits[-len(batch.sides) :], batch.sides),
            "classifier": settings.classifier_penalty
            * torch.stack([weight.square().sum() for weight in weights]).sum(),
        }
        if settings.context_branch:
            drift = (network.themes - self.start) / self.start.norm(dim=1, keepdim=True).clamp(1)
            terms["theme_anchor"] = settings.theme_anchor * _squared(drift)
            terms["weight_anchor"] = settings.weight_anchor * _squared(theta - batch.start_weights)
            terms["position"] = settings.position_penalty * _squared(position)
        if settings.context_branch and settings.orthogonality:
            cosines = functional.cosine_similarity(
                network.themes, self._axes(theta, position, logits)
            )
            terms["orthogonality"] = settings.orthogonality * cosines.square().mean()
        if settings.context_branch and settings.neutrality:
            terms["neutrality"] = settings.neutrality * self._slant()
        return terms

    def _slant(self) -> Tensor:
        """How unevenly the sides use the words around each context vector, nearer ones first."""
        directions = functional.normalize(self.network.themes)
        cosines = (self.neighbors * directions[:, None]).sum(dim=2)
        shares = torch.softmax(cosines / _NEIGHBOR_TEMPERATURE, dim=1)
        return (shares * self.slants).sum(dim=1).mean()

    @torch.no_grad()
    def _axes(self, theta: Tensor, position: Tensor, logits: Tensor) -> Tensor:
        """Each theme's mean conservative position less its mean liberal one.

        Sides are the classifier's own beliefs: a few labeled authors leave most themes empty.
        """
        shares = torch.stack([-logits, logits]).sigmoid()[:, None, :] * theta.T
        self.mass.mul_(_AXIS_MEMORY).add_(shares.sum(dim=2, keepdim=True))
        self.sums.mul_(_AXIS_MEMORY).add_(shares @ position)
        means = self.sums / self.mass.clamp(1e-6)
        return means[1] - means[0]


def vamp_divergence(z: Tensor, posterior: Distribution, modes: Distribution) -> Tensor:
    """Estimate, from one draw a document, the KL divergence from an even mixture of ``modes``."""
    log_prior = modes.log_prob(z[:, None]).sum(dim=2).logsumexp(dim=1) - math.log(len(modes.mean))
    return (posterior.log_prob(z).sum(dim=1) - log_prior).mean()


def _squared(rows: Tensor) -> Tensor:
    return rows.square().sum(dim=1).mean()
