"""The default policy optimiser: soft actor-critic (Haarnoja et al., 2018) on a changing reward.

The reward is w·signals. The critics predict the discounted sum ψ of each signal, so Q = w·ψ is
right as soon as w changes. They do so for every choice at once, which lets the actor weigh open
against close exactly instead of by gradient.
"""

from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn

from irl_nodes.learning.cloning import cloning_loss
from irl_nodes.learning.descent import Adam
from irl_nodes.learning.foresight import Foresight
from irl_nodes.learning.networks import Critics, draw
from irl_nodes.learning.optimiser import Optimiser

ACTOR_DELAY = 2
TARGET_DELAY = 4  # updates whose targets are computed together
VALUE_UNIT = 5.0  # the critics' outputs are in these units, which keeps them of order one
CHOICE_WEIGHT = 0.2
SHARPENING = 3500  # updates by which the blur has halved; a task that needs precision waits for it


class ActorCritic(Optimiser):
    """`steady_actor` is an average of the actor's recent weights, free of each update's jitter."""

    def __post_init__(self) -> None:
        actor, reward, replay, settings = self._actor, self._reward, self._replay, self._settings
        inputs = len(replay.encoding.centre) + actor.layout.continuous
        # The last signal is the policy's entropy.
        self._critics = Critics(
            inputs, settings.critic_width, actor.layout.options, len(reward.weights) + 1
        )
        self._targets = deepcopy(self._critics).requires_grad_(False)
        self.steady_actor = deepcopy(actor).requires_grad_(False)
        self._critic_steps = Adam(self._critics, settings.learning_rate, settings.weight_decay)
        self._actor_steps = Adam(actor, settings.learning_rate)
        self._shown = (
            round(settings.batch * settings.demonstrated_share) if replay.demonstrated else 0
        )
        self._everyone = torch.arange(settings.batch)
        foresees = settings.foresight and actor.layout.continuous
        self._foresight = Foresight(replay, settings.foresight) if foresees else None
        self._updates = 0

    def improve(self, steps: int) -> None:
        settings = self._settings
        for optimiser in (self._critic_steps, self._actor_steps):
            optimiser.rate = settings.learning_rate / (1 + self._updates / settings.slowing)
        self._weights = torch.tensor([*self._reward.weights, settings.entropy]).float() * VALUE_UNIT
        if self._foresight:
            self._foresight.refit()
        followers = [
            (_tensors(self._targets), _tensors(self._critics), settings.target_rate),
            (_tensors(self.steady_actor), _tensors(self._actor), settings.averaging_rate),
        ]
        pace = settings.updates_per_step * (2 if self._updates < settings.eager_updates else 1)
        groups = max(1, round(steps * pace / TARGET_DELAY))
        columns = (column.split(TARGET_DELAY) for column in self._batches(groups * TARGET_DELAY))
        for observations, actions, choices, *outcome in zip(*columns, strict=True):
            sums = self._sums(*(part.flatten(0, 1) for part in outcome)).split(settings.batch)
            for batch in zip(observations, actions, choices, sums, strict=True):
                self._update_critics(*batch)
                self._updates += 1
                if self._updates % ACTOR_DELAY == 0 and self._updates > settings.critic_warm_up:
                    self._update_actor(*batch[:3])
            for follower, leader, rate in followers:
                torch._foreach_lerp_(follower, leader, rate * TARGET_DELAY)

    def _batches(self, updates: int) -> list[Tensor]:
        """Every batch of a round in one go, with returns over the next `lookahead` steps."""
        replay, settings, gamma = self._replay, self._settings, self._gamma
        own = settings.batch - self._shown
        rows = np.hstack([
            replay.draw(self._random, 0, replay.demonstrated, (updates, self._shown)),
            replay.draw(self._random, replay.demonstrated, replay.size, (updates, own)),
        ])  # fmt: skip
        last = replay["last"][rows]
        # A later choice may be a slip of exploration, for which this action is not to blame.
        reached = np.minimum(rows + settings.lookahead, replay["change"][rows])
        ahead = rows[..., None] + np.arange(settings.lookahead + 1)
        # A terminal state lasts for ever, as in μ, so that ending neither pays nor costs in itself.
        ends = (reached == last) & replay["terminated"][rows]
        for_ever = (ahead == last[..., None]) * ends[..., None] / (1 - gamma)
        shares = gamma ** np.arange(ahead.shape[-1]) * ((ahead < reached[..., None]) + for_ever)
        needed, places = np.unique(np.minimum(ahead, last[..., None]), return_inverse=True)
        signals = self._reward.signals(needed)[places.reshape(ahead.shape)]
        returns = (shares[..., None, :] @ signals)[..., 0, :].astype(np.float32) / VALUE_UNIT
        remaining = (gamma ** (reached - rows) * ~ends).astype(np.float32)[..., None]
        columns = [replay[key][rows] for key in ("observation", "action", "choice")]
        if settings.blur:
            blur = settings.blur * 0.5 ** (self._updates / SHARPENING) ** 2
            columns[0] += blur * self._random.standard_normal(columns[0].shape, np.float32)
        columns += [returns, remaining, replay["observation"][reached]]
        return [torch.from_numpy(column) for column in columns]

    @torch.no_grad()
    def _sums(self, returns: Tensor, remaining: Tensor, reached: Tensor) -> Tensor:
        """What the critics should predict: the returns, and the targets' more cautious sequel."""
        mean, spread, logits = self._actor(reached)
        action, entropy = draw(mean, spread)
        chances = logits.softmax(-1)
        sums = (chances[..., None] * self._predict(self._targets, reached, action)).sum(-2)
        values = sums @ self._weights
        cautious = torch.where((values[0] < values[1])[:, None], sums[0], sums[1])
        # The entropy where the lookahead ends stands in for that of each step on the way.
        entropy = (entropy + torch.special.entr(chances).sum(-1))[:, None]
        steps = remaining.clamp(min=1e-9).log() / np.log(self._gamma)
        bonus = entropy * remaining * steps / VALUE_UNIT
        return torch.addcmul(torch.cat([returns, bonus], -1), remaining, cautious)

    def _predict(self, critics: Critics, observations: Tensor, actions: Tensor) -> Tensor:
        seen = self._foresight(observations, actions) if self._foresight else observations
        return critics(seen, actions)

    def _update_critics(
        self, observations: Tensor, actions: Tensor, choices: Tensor, sums: Tensor
    ) -> None:
        predicted = self._predict(self._critics, observations, actions)[:, self._everyone, choices]
        self._critic_steps.descend(((predicted - sums).square() @ self._weights.abs()).mean())

    def _update_actor(self, observations: Tensor, actions: Tensor, choices: Tensor) -> None:
        settings = self._settings
        mean, spread, logits = self._actor(observations)
        action, entropy = draw(mean, spread)
        values = (self._predict(self._critics, observations, action) @ self._weights).mean(0)
        # Choices are fitted to the soft-optimal ones, as a gradient would die on a confident actor.
        wanted = (values.detach() / settings.entropy).softmax(-1)
        gain = (wanted * (values + CHOICE_WEIGHT * logits.log_softmax(-1))).sum(-1)
        loss = -(gain + settings.entropy * entropy).mean()
        if not settings.from_scratch:
            shown = slice(self._shown)
            weight = settings.cloning_weight * 0.5 ** (self._updates / settings.cloning_half_life)
            loss += weight * cloning_loss(
                mean[shown], logits[shown], actions[shown], choices[shown]
            )
        self._actor_steps.descend(loss)


def _tensors(network: nn.Module) -> list[Tensor]:
    return [parameter.detach() for parameter in network.parameters()]
