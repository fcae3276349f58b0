import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, final

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Self

__all__ = [
    "Choice",
    "Decision",
    "Experiment",
    "Halving",
    "Hedge",
    "Output",
    "Policy",
    "__version__",
    "analyse",
    "policies",
    "simulate",
    "to_json",
]

__version__: str

_Arm = str | int
_Context = ArrayLike | Mapping[str, Any]
_Parameter = float | bool | str

@final
class Choice:
    def __new__(cls, arm: _Arm, ticket: str, probability: float | None) -> Self: ...
    @property
    def arm(self) -> Any: ...
    @property
    def probability(self) -> float | None: ...
    def __getnewargs__(self) -> tuple[_Arm, str, float | None]: ...

@final
class Policy:
    def __new__(
        cls,
        policy: str,
        arms: int | Iterable[_Arm],
        *,
        seed: int | None = None,
        reward_range: tuple[float, float] | None = None,
        **parameters: _Parameter,
    ) -> Self: ...
    @property
    def spec(self) -> str: ...
    @property
    def arms(self) -> list[Any]: ...
    def select(
        self, context: _Context | None = None, *, eligible: Iterable[_Arm] | None = None
    ) -> Choice: ...
    def select_top(
        self, k: int, context: _Context | None = None, *, eligible: Iterable[_Arm] | None = None
    ) -> list[Choice]: ...
    def update(
        self,
        choice: Choice | _Arm,
        reward: float,
        *,
        context: _Context | None = None,
        probability: float | None = None,
    ) -> None: ...
    def update_counts(self, arm: _Arm, successes: int, trials: int) -> None: ...
    def probabilities(
        self, context: _Context | None = None, *, eligible: Iterable[_Arm] | None = None
    ) -> dict[Any, float]: ...
    def scores(self, context: _Context) -> dict[Any, float]: ...
    def summary(self) -> dict[Any, tuple[float, float | None]]: ...
    def add_arm(self, arm: _Arm) -> None: ...
    def remove_arm(self, arm: _Arm) -> None: ...
    def advance(self, ticks: int) -> None: ...
    def partial_fit(
        self,
        arms: Iterable[_Arm],
        rewards: ArrayLike,
        contexts: Any = None,
        *,
        probabilities: ArrayLike | None = None,
    ) -> Self: ...
    def predict(self, contexts: Any) -> NDArray[Any]: ...
    def to_json(self) -> str: ...
    @classmethod
    def from_json(cls, text: str) -> Self: ...
    @classmethod
    def from_model(
        cls, text: str, *, arms: Iterable[_Arm] | None = None, seed: int | None = None
    ) -> Self: ...

@final
class Hedge:
    def __new__(
        cls,
        experts: int,
        *,
        horizon: int | None = None,
        rate: float | None = None,
        switches: int | None = None,
        share: float | None = None,
    ) -> Self: ...
    @property
    def weights(self) -> NDArray[np.float64]: ...
    def update(self, losses: ArrayLike) -> float: ...
    def __getnewargs__(self) -> tuple[int]: ...
    def __getstate__(self) -> str: ...
    def __setstate__(self, state: str) -> None: ...

@final
class Halving:
    def __new__(cls, table: ArrayLike) -> Self: ...
    @property
    def survivors(self) -> list[int]: ...
    def predict(self, x: int) -> bool: ...
    def learn(self, x: int, label: bool) -> float: ...
    def __getnewargs__(self) -> tuple[list[list[bool]]]: ...
    def __getstate__(self) -> str: ...
    def __setstate__(self, state: str) -> None: ...

@final
class Decision:
    def __new__(cls, id: str, arm: str, probability: float | None) -> Self: ...
    @property
    def id(self) -> str: ...
    @property
    def arm(self) -> str: ...
    @property
    def probability(self) -> float | None: ...
    def __getnewargs__(self) -> tuple[str, str, float | None]: ...

@final
class Experiment:
    @classmethod
    def open(
        cls,
        location: str | os.PathLike[str],
        name: str,
        *,
        policy: str | Policy | None = None,
        arms: int | Iterable[_Arm] | None = None,
        window: float | None = None,
        seed: int | None = None,
        reward_range: tuple[float, float] | None = None,
        default_reward: float | None = None,
        sum_rewards: bool = False,
        timeout: float | None = None,
        **parameters: _Parameter,
    ) -> Self: ...
    def decide(
        self,
        context: _Context | None = None,
        *,
        user: object = None,
        eligible: Iterable[_Arm] | None = None,
        now: float | None = None,
    ) -> Decision: ...
    def decide_top(
        self,
        k: int,
        context: _Context | None = None,
        *,
        user: object = None,
        eligible: Iterable[_Arm] | None = None,
        now: float | None = None,
    ) -> list[Decision]: ...
    def decide_many(
        self,
        users: Sequence[object],
        contexts: Sequence[_Context] | None = None,
        *,
        eligible: Iterable[_Arm] | None = None,
        now: float | None = None,
    ) -> list[Decision]: ...
    def reward(
        self, id: str, reward: float, *, key: str | None = None, now: float | None = None
    ) -> Literal["counted", "duplicate", "arm-removed"]: ...
    def reward_many(
        self,
        ids: Sequence[str],
        rewards: ArrayLike,
        *,
        keys: Sequence[str] | None = None,
        now: float | None = None,
    ) -> list[Literal["counted", "duplicate", "arm-removed"] | Exception]: ...
    def expire(self, *, now: float | None = None) -> int: ...
    def log(self) -> dict[str, list[Any]]: ...
    def prune(self, before: float) -> int: ...
    @property
    def arms(self) -> list[str]: ...
    @property
    def pending(self) -> int: ...
    def summary(self) -> dict[str, tuple[int, float | None]]: ...
    def shares(
        self, context: _Context | None = None, *, eligible: Iterable[_Arm] | None = None
    ) -> dict[str, float] | None: ...
    def add_arm(self, arm: str) -> None: ...
    def remove_arm(self, arm: str) -> None: ...
    def set_floor(self, share: float) -> None: ...
    def set_control(self, arm: str, share: float) -> None: ...
    def clear_control(self) -> None: ...
    def set_cap(self, on: bool) -> None: ...
    def update_counts(self, arm: str, successes: int, trials: int) -> None: ...
    def advance(self, ticks: int) -> None: ...

@final
class Output:
    @property
    def json(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def notes(self) -> list[str]: ...
    def html(self) -> str | None: ...
    def extra(self) -> str: ...

def analyse(
    kind: str,
    data: object,
    options: Mapping[str, Any],
    format: Mapping[str, Any],
    selection: Mapping[str, Any],
    experiment: str | None,
    models: Sequence[tuple[int, str]],
    progress: Callable[[int, int], None] | None,
) -> Output: ...
def simulate(
    file: str | os.PathLike[str] | None,
    keys: Mapping[str, Any],
    own: Sequence[tuple[str, Callable[..., object]]],
    format: Mapping[str, Any],
    selection: Mapping[str, Any],
    threads: int,
    progress: Callable[[int, int], None] | None,
) -> Output: ...
def policies() -> str: ...
def to_json(value: object) -> str: ...
