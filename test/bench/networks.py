"""Layers and whole networks, compiled from PyTorch, beside PyTorch and ONNX Runtime.

Each side's time is its best, and the sides take turns. With one thread it is CPU time.
"""

import argparse
import contextlib
import importlib
import io
import logging
import math
import resource
import statistics
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import onnxruntime
import torch
import torch.nn.functional as F
import transformers
from torch import nn
from torchvision import models


class Function(nn.Module):
    def __init__(self, function, *parts):
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, *inputs):
        return self.function(*self.parts, *inputs)


class IntMatmul(torch.autograd.Function):
    forward = staticmethod(lambda _, a, b: torch._int_mm(a, b))
    symbolic = staticmethod(lambda graph, a, b: graph.op("MatMulInteger", a, b))


def transformer(kind, tokens, **sizes):
    special = {"bos_token_id": 1, "eos_token_id": 2}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=2000, use_cache=False, **special, **sizes
    )
    model = Function(lambda m, x: m(x)[0], transformers.AutoModel.from_config(config))
    return model, torch.randint(3, 2000, (1, tokens))


def int8_matmul():
    a, b = (torch.randint(-64, 64, (rows, 1024), dtype=torch.int8) for rows in (512, 1024))
    return Function(lambda x: IntMatmul.apply(x, b)), a


def image(model, channels=3, side=224):
    return model, torch.randn(1, channels, side, side)


def bottleneck(channels, side):
    return image(models.resnet.Bottleneck(channels, channels // 4), channels, side)


def inverted_residual(channels, side):
    return image(models.mobilenetv2.InvertedResidual(channels, channels, 1, 6), channels, side)


LAYERS = {
    "BERT layer, 128 tokens": lambda: transformer("bert", 128, num_hidden_layers=1),
    "Llama layer, 1 token": lambda: transformer(
        "llama", 1, num_hidden_layers=1, hidden_size=2048, intermediate_size=5632
    ),
    "Attention, 12x1024x64": lambda: (
        Function(F.scaled_dot_product_attention),
        *torch.randn(3, 1, 12, 1024, 64),
    ),
    "Softmax, 4096x1024": lambda: (nn.Softmax(-1), torch.randn(4096, 1024)),
    "Layer norm, 4096x768": lambda: (nn.LayerNorm(768), torch.randn(8, 512, 768)),
    "ResNet block, 256x56x56": lambda: bottleneck(256, 56),
    "ResNet block, 2048x7x7": lambda: bottleneck(2048, 7),
    "MobileNetV2 block, 24x56x56": lambda: inverted_residual(24, 56),
    "MobileNetV2 block, 96x14x14": lambda: inverted_residual(96, 14),
    "int8 matmul, 512x1024x1024": int8_matmul,
}
LLAMA = {"hidden_size": 1024, "intermediate_size": 2816, "num_hidden_layers": 4}
NETWORKS = {
    "ResNet-50": lambda: image(models.resnet50()),
    "MobileNetV2": lambda: image(models.mobilenet_v2()),
    "ViT-B/32": lambda: image(models.vit_b_32()),
    "BERT-base, 128 tokens": lambda: transformer("bert", 128),
    "GPT-2 of 4 layers, 512 tokens": lambda: transformer("gpt2", 512, n_layer=4),
    "Llama of 4 layers, 256 tokens": lambda: transformer(
        "llama", 256, num_attention_heads=16, num_key_value_heads=4, **LLAMA
    ),
}


def export(model, inputs, path):
    """Fresh biases and scales are all 0 or 1, which an exporter would fold away."""
    for parameter in model.parameters():
        if parameter.min() == parameter.max():
            parameter += 0.1 * torch.randn_like(parameter)
    norms = [m for m in model.modules() if isinstance(m, nn.BatchNorm2d)]
    for norm in norms:
        norm.momentum = 1.0
    if norms:
        model.train()(torch.randn(4, *inputs[0].shape[1:]))
    # Only the older exporter takes a symbolic function, and folds batch norms rightly.
    is_new = not norms and inputs[0].dtype != torch.int8
    with contextlib.redirect_stdout(io.StringIO()):
        torch.onnx.export(model.eval(), tuple(inputs), path, opset_version=20, dynamo=is_new)


def best_times(sides, clock):
    best, rounds, end = [math.inf] * len(sides), 0, clock() + 2
    while rounds < 5 or clock() < end:
        for index in [i for i in range(len(sides)) for _ in range(2)]:
            start = clock()
            sides[index]()
            best[index] = min(best[index], clock() - start)
        rounds += 1
    return best


def measure(name, make, graft, threads, folder):
    torch.manual_seed(0)
    model, *inputs = make()
    export(model, inputs, path := folder / "model.onnx")
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    function = graft.compile(path, params={"threads": threads}, cache=False)
    compiling = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(path, options)
    arrays = [x.numpy() for x in inputs]
    feed = {i.name: x for i, x in zip(session.get_inputs(), arrays, strict=True)}
    sides = [lambda: function(*arrays), lambda: model(*inputs), lambda: session.run(None, feed)]
    expected = sides[1]().numpy()
    np.testing.assert_allclose(sides[0](), expected, rtol=0, atol=2e-3 * expected.std())
    ours, *theirs = best_times(sides, time.process_time if threads == 1 else time.perf_counter)
    ratios = " | ".join(f"{seconds / ours:.2f}" for seconds in theirs)
    print(f"| {name} | {1000 * ours:.3g} ms | {ratios} | {compiling:.1f} s |", flush=True)
    return min(theirs) / ours


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path, help="the folder of graft-opt")
    parser.add_argument("part", choices=["layers", "networks"])
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    sys.path.insert(0, str(args.tools.resolve().parent / "lib/graft/python"))
    graft = importlib.import_module("graft")
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    torch.set_num_threads(args.threads)
    torch.set_grad_enabled(False)
    print("| | Graft | Speed beside PyTorch | Beside ONNX Runtime | Compiled in |")
    print("|---|---|---|---|---|")
    ratios = []
    for name, make in (LAYERS if args.part == "layers" else NETWORKS).items():
        with tempfile.TemporaryDirectory() as folder:
            ratios.append(measure(name, make, graft, args.threads, Path(folder)))
    print(f"\nGeometric mean beside the faster peer: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
