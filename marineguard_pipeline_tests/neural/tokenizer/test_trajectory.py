from dataclasses import replace

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from marineguard_pipeline.core.schemas.traffic import SHIP_TYPES
from marineguard_pipeline.neural.tokenizer.encoders import TrackEncoder
from marineguard_pipeline.neural.tokenizer.pretraining import learn
from marineguard_pipeline.neural.tokenizer.trajectory import (
    SHIP_TYPE_COUNT,
    TRACK_SHAPES,
    Sequences,
    TrajectoryEncoder,
    lag_step,
)
from marineguard_pipeline_tests.neural.tokenizer import seas


def in_one_pass(encoder, waypoints, elapsed_s, ship, length):
    """One episode as a plain masked Transformer, with every term of Dai et al.'s logits."""
    place = torch.arange(len(waypoints))
    seen = (place <= place[:, None]) & (place // length >= place[:, None] // length - 1)
    state = encoder.waypoint_embed(waypoints) + encoder.ship_embed[ship]
    for block in encoder.blocks:
        q, k, v = (
            block.attn["qkv"](block.norm1(state)).view(len(state), 3, block.heads, -1).unbind(1)
        )
        r = block.lags[:, :, lag_step(elapsed_s[:, None] - elapsed_s)]
        logits = (
            torch.einsum("ihd,jhd->hij", q, k)
            + torch.einsum("ihd,hdij->hij", q, r)
            + torch.einsum("hd,jhd->hj", block.content_bias[:, 0], k)[:, None]
            + torch.einsum("hd,hdij->hij", block.lag_bias[:, 0], r)
        )
        shares = (logits / q.shape[-1] ** 0.5).masked_fill(~seen, -torch.inf).softmax(-1)
        state = state + block.attn["proj"](torch.einsum("hij,jhd->ihd", shares, v).flatten(1))
        state = state + block.mlp["fc2"](functional.gelu(block.mlp["fc1"](block.norm2(state))))
    return encoder.norm(state)


def test_segments_with_memory_give_what_one_masked_pass_does():
    torch.manual_seed(0)
    encoder = TrajectoryEncoder(TRACK_SHAPES["compact"])
    for weight in encoder.parameters():
        nn.init.normal_(weight, std=0.4)
    waypoints, elapsed_s = torch.randn(6 * 8, 8), (600 * torch.rand(6 * 8)).cumsum(0)
    elapsed_s[29:32] = torch.nan
    continues = torch.tensor([False, True, True, True, False, True])
    ships = torch.tensor([2, 2, 2, 2, 6, 6])
    batch = Sequences(waypoints.view(6, 8, 8), elapsed_s.view(6, 8), ships, continues)
    ours = encoder(batch, torch.float32).flatten(0, 1)
    for own, ship in ((slice(0, 29), 2), (slice(32, 48), 6)):
        plain = in_one_pass(encoder, waypoints[own], elapsed_s[own], ship, 8)
        torch.testing.assert_close(ours[own], plain, atol=1e-4, rtol=0)
    assert len(SHIP_TYPES) == SHIP_TYPE_COUNT


def test_it_learns_to_use_what_came_before_its_segment():
    """Each ship shows a sign in its first segment, and acts on it as its second begins."""
    torch.manual_seed(0)
    random, count = np.random.default_rng(0), 600
    sign = random.choice([-1, 1], count)
    waypoints = np.zeros((count, 2, 4, 8), np.float16)
    waypoints[:, 0, :2, 0], waypoints[:, 1, 1, 1] = sign[:, None], 2 * sign
    tracks = replace(
        seas.graph_and_fold()[0].tracks,
        waypoints=waypoints.reshape(-1, 4, 8),
        elapsed_s=np.tile(60 * np.arange(8, dtype=np.float32), count).reshape(-1, 4),
        episode=np.arange(count).repeat(2),
        ship_type=np.zeros(2 * count, int),
    )
    encoder, settings = TrackEncoder("compact"), replace(seas.SETTINGS, pretrain_steps=120)
    task = encoder.task()
    learn(encoder, task, tracks, np.arange(500), settings, torch.float32, random)
    unseen = Sequences.of(tracks, np.arange(1000, 1200), torch.device("cpu"))

    def right(batch):
        guess = task.output(encoder.transformer(batch, torch.float32))[1::2, 0, 1]
        return np.mean(guess.detach().sign().numpy() == sign[500:])

    assert right(unseen) == 1
    assert right(replace(unseen, continues=torch.zeros(200, dtype=torch.bool))) < 0.65
