"""What the user says of a validation."""

from dataclasses import dataclass

from crowdval.analysis.validation.rule import USUAL_EPSILON
from crowdval.errors import CrowdvalError


@dataclass(frozen=True)
class ValidationOptions:
    """The fields are those of `crowdval.analyze`."""

    random_sample: bool = False
    epsilon: float | None = None
    by: tuple[str, ...] = ()
    formula: str | None = None
    prediction_scale: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.epsilon is not None and not 0 <= self.epsilon < 1:
            raise CrowdvalError(
                f"--epsilon is {self.epsilon:g}, but must be at least 0 and under 1: 0.1 for crowd "
                "workers, 0.15 for skilled raters or 0.2 for experts."
            )

    @property
    def allowance(self) -> float:
        """The alt-test's epsilon."""
        return USUAL_EPSILON if self.epsilon is None else self.epsilon

    @property
    def given(self) -> list[str]:
        """The options that the user gave, as the command line spells them."""
        unset = vars(ValidationOptions())
        changed = [name for name, value in vars(self).items() if value != unset[name]]
        return [f"--{name.replace('_', '-')}" for name in changed]
