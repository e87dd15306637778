import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn
from torch.nn import functional

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.neural.tokenizer.encoders import TileEncoder
from marineguard_pipeline.neural.tokenizer.pretraining import learn
from marineguard_pipeline.neural.tokenizer.raster import CHANNELS, RASTER_SHAPES, RasterEncoder
from marineguard_pipeline.neural.tokenizer.starting_weights import start_from
from marineguard_pipeline_tests.neural.tokenizer import seas

TIMM_NAMES = {
    "self_attn.in_proj_": "attn.qkv.",
    "self_attn.out_proj": "attn.proj",
    "linear": "mlp.fc",
}


def test_a_checkpoint_gives_what_torchs_own_layers_do_on_a_grey_picture(tmp_path):
    torch.manual_seed(0)
    layers = [
        nn.TransformerEncoderLayer(384, 6, 1536, 0, "gelu", 1e-6, True, norm_first=True)
        for _ in range(12)
    ]
    embed, norm = nn.Conv2d(3, 384, 16, 16), nn.LayerNorm(384, 1e-6)
    lead, places = torch.randn(1, 1, 384), torch.randn(1, 17, 384)
    saved = nn.ModuleDict({"blocks": nn.ModuleList(layers), "norm": norm}).state_dict()
    saved |= embed.state_dict(prefix="patch_embed.proj.") | {"cls_token": lead, "pos_embed": places}
    for theirs, timms in TIMM_NAMES.items():
        saved = {name.replace(theirs, timms): weight for name, weight in saved.items()}
    safetensors.torch.save_file(saved, tmp_path / "vit.safetensors")
    encoder = RasterEncoder(RASTER_SHAPES["small"])
    start_from(encoder, tmp_path / "vit.safetensors")

    tiles = torch.randn(2, CHANNELS, 32, 32)
    picture = functional.interpolate(tiles.mean(1, keepdim=True), 64).expand(-1, 3, -1, -1)
    with torch.no_grad():
        state = torch.cat([lead.expand(2, -1, -1), embed(picture).flatten(2).mT], 1) + places
        ours = encoder(functional.unfold(tiles, 8, stride=8).mT)
        torch.testing.assert_close(ours, norm(nn.Sequential(*layers)(state)), atol=1e-4, rtol=0)


@pytest.mark.parametrize("content", [b"not tensors", safetensors.torch.save({"a": torch.ones(1)})])
def test_another_kind_of_file_is_refused(tmp_path, content):
    (tmp_path / "vit.safetensors").write_bytes(content)
    with pytest.raises(InputError, match=r"vit\.safetensors is not a ViT-S"):
        start_from(RasterEncoder(RASTER_SHAPES["compact"]), tmp_path / "vit.safetensors")


def test_pretraining_lowers_the_error_on_tiles_that_it_never_saw():
    torch.manual_seed(0)
    tiles, encoder = seas.graph_and_fold()[0].tiles, TileEncoder("compact")
    seen, unseen = np.array_split(encoder.all_items(tiles), [3 * len(tiles.pixels) // 4])
    encoder.vit.fit_channels(tiles.pixels[seen])
    task, patches = encoder.task(), encoder.vit.patches(tiles.pixels[unseen])

    def error(patches):
        return task(patches, np.random.default_rng(0)).item()

    before = error(patches)
    learn(encoder, task, tiles, seen, seas.SETTINGS, torch.float32, np.random.default_rng(0))
    always_the_mean = patches.square().nanmean().item()
    assert error(patches) < 0.7 * min(before, always_the_mean)


def test_unknown_differs_from_the_mean_and_costs_nothing_to_reconstruct():
    torch.manual_seed(0)
    encoder = TileEncoder("compact")
    nn.init.normal_(encoder.vit.unknown_embed.weight)
    unknown = encoder.vit.patches(np.full((1, 4, 32, 32), np.nan, np.float16))
    assert encoder.vit(unknown).isfinite().all()
    assert not torch.allclose(encoder.vit(unknown), encoder.vit(torch.zeros_like(unknown)))
    assert encoder.task()(unknown, np.random.default_rng(0)) == 0
