from pathlib import Path

import onnx
import onnx2torch
from onnx2torch.node_converters.reshape import OnnxReshape
from torch import Tensor, fx, nn

from protection.networks import fold_batch_norms


def reshape(values: Tensor, shape: tuple[int, ...]) -> Tensor:
    """A zero keeps that axis, as in ONNX."""
    return values.reshape([size or values.shape[axis] for axis, size in enumerate(shape)])


def load_onnx(path: Path) -> nn.Module:
    # Given a path, onnx2torch writes a scratch file beside it.
    model = onnx.load(path)
    network = onnx2torch.convert(model)
    inputs = [
        each
        for each in model.graph.input
        if each.name not in {w.name for w in model.graph.initializer}
    ]
    sizes = [axis.dim_value for axis in inputs[0].type.tensor_type.shape.dim]
    for node in network.graph.nodes:
        if node.op == "call_module" and isinstance(network.get_submodule(node.target), OnnxReshape):
            settle_shape(network, node, sizes[0])
    network.recompile()
    network = fold_batch_norms(network)
    if sizes[-1] == 3:  # as TensorFlow exports them
        network.register_forward_pre_hook(lambda _, images: images[0].permute(0, 2, 3, 1))
    return network


def settle_shape(network: fx.GraphModule, node: fx.Node, batch: int) -> None:
    """Read a constant shape now, which a GPU would wait for at each step, and free its batch."""
    values, source = node.args
    assert isinstance(source, fx.Node) and isinstance(source.target, str)
    if source.op == "get_attr":
        shape = network.get_buffer(source.target).tolist()
    elif source.op == "call_module" and not source.args:
        shape = network.get_submodule(source.target)().tolist()
    else:
        return
    if batch and shape[0] == batch:
        shape[0] = 0
    node.op, node.target, node.args = "call_function", reshape, (values, tuple(shape))
