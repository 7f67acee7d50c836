"""The policy optimiser: soft actor-critic (Haarnoja et al.) on a reward that keeps changing.

The reward is w·signals. The critics predict the discounted sum ψ of each signal, so Q = w·ψ is right
as soon as w changes. They do so for every choice at once, which lets the actor weigh open against
close exactly instead of by gradient.
"""

from copy import deepcopy

import numpy as np
import torch
from torch import Tensor

from irl_nodes.learning.cloning import cloning_loss
from irl_nodes.learning.networks import Actor, Critics, draw
from irl_nodes.learning.replay import Replay
from irl_nodes.learning.reward import RewardModel
from irl_nodes.learning.settings import Settings

ACTOR_DELAY = 2


class ActorCritic:
    def __init__(
        self,
        actor: Actor,
        reward: RewardModel,
        replay: Replay,
        gamma: float,
        settings: Settings,
        random: np.random.Generator,
    ) -> None:
        self._actor, self._reward, self._replay = actor, reward, replay
        self._gamma, self._settings, self._random = gamma, settings, random
        inputs = replay["observation"].shape[1] + actor.layout.continuous
        # The last signal is the policy's entropy.
        signals = len(reward.weights) + 1 if settings.vector else 2
        self._critics = Critics(inputs, settings.width, actor.layout.options, signals)
        self._targets = deepcopy(self._critics).requires_grad_(False)
        # An average of the actor's recent weights is free of the jitter that each update adds.
        self.steady_actor = deepcopy(actor).requires_grad_(False)
        self._averaged = list(self.steady_actor.parameters()), list(actor.parameters())
        self._pairs = list(self._targets.parameters()), list(self._critics.parameters())
        self._optimisers = [
            torch.optim.Adam(network.parameters(), settings.learning_rate, fused=True)
            for network in (self._critics, actor)
        ]
        self._demonstrated = round(settings.batch * settings.demonstrated_share)
        self._everyone = torch.arange(settings.batch)
        self._updates = 0

    def improve(self, updates: int) -> None:
        for o in self._optimisers:
            o.param_groups[0]["lr"] = self._settings.learning_rate / (
                1 + self._updates / self._settings.lr_half
            )
        w = self._reward.weights if self._settings.vector else [1.0]
        self._weights = (
            torch.tensor([*w, self._settings.entropy]).float() * self._settings.value_scale
        )
        for observations, actions, choices, *outcome in zip(*self._batches(updates), strict=True):
            self._update_critics(observations, actions, choices, *outcome)
            self._updates += 1
            if self._updates % ACTOR_DELAY == 0:
                if self._updates > self._settings.critic_warm_up:
                    self._update_actor(observations, actions, choices)
                with torch.no_grad():
                    torch._foreach_lerp_(*self._pairs, self._settings.target_rate * ACTOR_DELAY)
                    torch._foreach_lerp_(*self._averaged, self._settings.averaging * ACTOR_DELAY)

    def _batches(self, updates: int) -> list[Tensor]:
        """Every batch of a round in one go, with returns over the next `lookahead` steps."""
        replay, settings, gamma = self._replay, self._settings, self._gamma
        own = settings.batch - self._demonstrated
        rows = np.hstack([
            replay.draw(self._random, 0, replay.demonstrated, (updates, self._demonstrated)),
            replay.draw(self._random, replay.demonstrated, replay.size, (updates, own)),
        ])  # fmt: skip
        last = replay["last"][rows]
        reached = np.minimum(rows + settings.lookahead, last)
        ahead = rows[..., None] + np.arange(settings.lookahead + 1)
        discounts = gamma ** np.arange(settings.lookahead + 1.0)
        # A terminal state lasts for ever, as in μ, so that ending neither pays nor costs in itself.
        ends = (reached == last) & replay["terminated"][rows]
        for_ever = (ahead == last[..., None]) * ends[..., None] / (1 - gamma)
        shares = discounts * ((ahead < reached[..., None]) + for_ever)
        needed, places = np.unique(np.minimum(ahead, last[..., None]), return_inverse=True)
        signals = self._reward.signals(needed)
        if not settings.vector:
            signals = signals @ self._reward.weights[:, None]
        signals = signals[places.reshape(ahead.shape)]
        returns = (shares[..., None, :].astype(np.float32) @ signals)[..., 0, :].astype(
            np.float32
        ) / settings.value_scale
        remaining = (gamma ** (reached - rows) * ~ends).astype(np.float32)[..., None]
        columns = [replay[key][rows] for key in ("observation", "action", "choice")]
        return [
            torch.from_numpy(c)
            for c in (*columns, returns, remaining, replay["observation"][reached])
        ]

    def _update_critics(
        self,
        observations: Tensor,
        actions: Tensor,
        choices: Tensor,
        returns: Tensor,
        remaining: Tensor,
        reached: Tensor,
    ) -> None:
        with torch.no_grad():
            mean, spread, logits = self._actor(reached)
            action, entropy = draw(mean, spread)
            chances = logits.softmax(-1)
            sums = (chances[..., None] * self._targets(reached, action)).sum(-2)
            values = sums @ self._weights
            cautious = torch.where((values[0] < values[1])[:, None], sums[0], sums[1])
            entropy = (entropy + torch.special.entr(chances).sum(-1))[:, None]
            bonus = entropy * (self._settings.lookahead / self._settings.value_scale) * remaining
            target = torch.addcmul(torch.cat([returns, bonus], -1), remaining, cautious)
        predicted = self._critics(observations, actions)[:, self._everyone, choices]
        self._descend(0, ((predicted - target).square() @ self._weights.abs()).mean())

    def _update_actor(self, observations: Tensor, actions: Tensor, choices: Tensor) -> None:
        settings = self._settings
        mean, spread, logits = self._actor(observations)
        action, entropy = draw(mean, spread)
        values = (self._critics(observations, action, frozen=True) @ self._weights).mean(0)
        wanted = (values.detach() / settings.choice_temperature).softmax(-1)
        gain = (wanted * (values + 0.2 * logits.log_softmax(-1))).sum(
            -1
        ) + settings.entropy * entropy
        loss = -gain.mean()
        if not settings.from_scratch:
            shown = slice(self._demonstrated)
            weight = settings.cloning_weight * 0.5 ** (self._updates / settings.cloning_half_life)
            loss += weight * cloning_loss(
                mean[shown], logits[shown], actions[shown], choices[shown]
            )
        self._descend(1, loss)

    def _descend(self, which: int, loss: Tensor) -> None:
        self._optimisers[which].zero_grad()
        loss.backward()
        self._optimisers[which].step()
