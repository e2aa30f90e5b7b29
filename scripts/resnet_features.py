"""The 512 pooled features of a pretrained ResNet-18, for build_tables.py."""

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch.nn import functional as F

MODEL_ID = "timm/resnet18.a1_in1k"
IMAGE_SIZE = 64
BATCH_SIZE = 100
IMAGENET_MEAN = torch.tensor([0.485, 0.456, 0.406])[:, None, None]
IMAGENET_STD = torch.tensor([0.229, 0.224, 0.225])[:, None, None]


def extract_features(images: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Compute one row per image. ``images`` has shape (n, h, w) or (n, h, w, 3)."""
    weights = load_file(hf_hub_download(MODEL_ID, "model.safetensors"))
    pixels = torch.tensor(images).reshape(*images.shape[:3], -1).permute(0, 3, 1, 2)
    feature_batches = []
    for batch in pixels.split(BATCH_SIZE):
        x = F.interpolate(batch / 255, IMAGE_SIZE, mode="bilinear")
        x = (x - IMAGENET_MEAN) / IMAGENET_STD
        x = x.contiguous(memory_format=torch.channels_last)
        feature_batches.append(apply_resnet(x, weights))
    return torch.cat(feature_batches).numpy()


def apply_resnet(x: torch.Tensor, weights: dict[str, torch.Tensor]) -> torch.Tensor:
    """Apply ResNet-18 in evaluation mode, without its last layer."""

    def apply_conv_norm(
        x: torch.Tensor, conv: str, norm: str, stride: int
    ) -> torch.Tensor:
        kernel = weights[f"{conv}.weight"]
        x = F.conv2d(x, kernel, stride=stride, padding=kernel.shape[-1] // 2)
        parameter_names = "running_mean", "running_var", "weight", "bias"
        return F.batch_norm(x, *(weights[f"{norm}.{name}"] for name in parameter_names))

    x = apply_conv_norm(x, "conv1", "bn1", 2).relu()
    x = F.max_pool2d(x, 3, stride=2, padding=1)
    for block in [f"layer{stage}.{k}" for stage in (1, 2, 3, 4) for k in (0, 1)]:
        is_downsampling = f"{block}.downsample.0.weight" in weights
        stride = 2 if is_downsampling else 1
        y = apply_conv_norm(x, f"{block}.conv1", f"{block}.bn1", stride).relu()
        y = apply_conv_norm(y, f"{block}.conv2", f"{block}.bn2", 1)
        if is_downsampling:
            shortcut = f"{block}.downsample"
            x = apply_conv_norm(x, f"{shortcut}.0", f"{shortcut}.1", stride)
        x = (x + y).relu()
    return x.mean(dim=(2, 3))
