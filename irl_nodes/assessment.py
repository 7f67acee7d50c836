"""After training: the verdict on unseen starts, the reward as it is saved, and the diagnoses."""

from typing import Any

import numpy as np

from irl_nodes.arena import ArmArena
from irl_nodes.features import diagnoses
from irl_nodes.features.expectations import Expectation, expectation
from irl_nodes.learning.mcmc import MIXED
from irl_nodes.learning.outcome import Outcome
from irl_nodes.learning.settings import Settings
from irl_nodes.lesson import Lesson
from irl_nodes.runs.evaluation import EPISODES, Rollout, evaluate, try_unseen
from irl_nodes.runs.record import Match, Reward, Term, Verdict
from irl_nodes.worker import Worker
from irl_sim.observation import Observer

MOST_COMPARED = 32  # demonstrations whose starts the policy is run from


def assess(
    worker: Worker[Any], lesson: Lesson, outcome: Outcome, settings: Settings, tested: list[Rollout]
) -> dict[str, Any]:
    """The parts of a `Record` that come from the outcome. `tested` are the verdict's episodes."""
    arena: ArmArena = worker.subject
    findings: dict[str, Any] = {
        "verdict": _verdict(worker, outcome, settings, tested),
        "reward": lesson.reward,
    }
    if not lesson.demonstrations:
        return findings
    notes = findings["diagnoses"] = []
    if lesson.in_other_styles:
        notes.append(
            "The demonstrations fall into distinct styles, and only the commonest was learned. To "
            f"learn another, train on its episodes alone: {', '.join(lesson.in_other_styles)}."
        )
    if outcome.mixture is None or outcome.points is None:
        return findings

    features, episodes = lesson.features, list(lesson.episodes.values())
    starts = [states[0] for states in arena.shown[: min(len(episodes), MOST_COMPARED)]]
    rollouts = [rollout.episode for rollout in evaluate(worker, outcome.best.policy, starts)]
    shown, reached = (expectation(features, group, lesson.gamma) for group in (episodes, rollouts))
    findings["reward"] = _reward(lesson, outcome, shown, reached)
    findings["match"] = Match(
        distance=float(np.linalg.norm(shown.mean - reached.mean)),
        error=float(np.linalg.norm(shown.error)),
        size=float(np.linalg.norm(shown.mean)),
        mixture={i: share for i, share in enumerate(outcome.mixture.shares.tolist()) if share > 0},
        mixture_bound=outcome.mixture.margin,
    )
    labels = Observer(lesson.task, lesson.robot).labels
    notes += diagnoses.thin_demonstrations(shown, lesson.episodes, lesson.gamma)
    notes += diagnoses.redundant_features(features, episodes + rollouts)
    notes += diagnoses.untested_weights(shown, outcome.points, features.names)
    notes += diagnoses.missing_feature(shown, reached, episodes[:MOST_COMPARED], rollouts, labels)
    # The figures of one iteration describe the weights of the next.
    source = outcome.history[max(findings["reward"].iteration - 1, 0)]
    if (r_hat := source.figures.get("r_hat", 1.0)) >= MIXED:
        notes.append(
            f"The posterior's chains did not converge (R̂ = {r_hat:.2f}). Distrust its intervals."
        )
    return findings


def history_rows(lesson: Lesson, outcome: Outcome, settings: Settings) -> list[dict[str, Any]]:
    rows = []
    for checkpoint in outcome.history:
        row = {
            "iteration": checkpoint.iteration,
            "seconds": round(checkpoint.seconds, 2),
            "steps": checkpoint.steps,
            "success_rate": checkpoint.rating.score,
            "episodes": checkpoint.rating.episodes,
            "hit_hard": not checkpoint.rating.safe,
            **checkpoint.figures,
        }
        names = lesson.features.names
        if settings.linear:
            row |= {f"w {n}": w for n, w in zip(names, checkpoint.weights.tolist(), strict=True)}
        if outcome.points is not None:
            point = outcome.points[checkpoint.iteration].tolist()
            row |= {f"mu {n}": mu for n, mu in zip(names, point, strict=True)}
        rows.append(row)
    return rows


def _verdict(
    worker: Worker[Any], outcome: Outcome, settings: Settings, rollouts: list[Rollout]
) -> Verdict:
    rate, cloning = sum(rollout.success for rollout in rollouts) / EPISODES, None
    if settings.algo == "bc":
        cloning = rate
    elif outcome.cloned:
        cloning = sum(rollout.success for rollout in try_unseen(worker, outcome.cloned)) / EPISODES
    return Verdict(
        episodes=EPISODES,
        success_rate=rate,
        cloning_success_rate=cloning,
        hard_hits=sum(rollout.hit_hard for rollout in rollouts),
        kept_iteration=outcome.best.iteration,
        iterations=outcome.history[-1].iteration,
        converged=outcome.converged,
        steps=outcome.history[-1].steps,
    )


def _reward(lesson: Lesson, outcome: Outcome, shown: Expectation, reached: Expectation) -> Reward:
    """The reward that the kept policy was solved for, or the last if that policy saw none."""
    source, features = (
        outcome.best if outcome.best.iteration else outcome.history[-1],
        lesson.features,
    )
    low, span, _ = np.broadcast_arrays(features.low, features.span, source.weights)
    terms = {
        name: Term(
            weight=source.weights[k],
            interval=None if source.interval is None else tuple(source.interval[:, k]),
            low=low[k],
            span=span[k],
            demonstrated=shown.mean[k],
            error=shown.error[k],
            reached=reached.mean[k],
        )
        for k, name in enumerate(features.names)
    }
    return Reward(iteration=source.iteration, features=terms)
