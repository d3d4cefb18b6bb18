"""What dense and convolutional layers share: a kernel, a bias and an activation."""

from typing import Unpack

from tinygrad_edu.autograd.graph import Node
from tinygrad_edu.autograd.op import Function
from tinygrad_edu.autograd.ops.arithmetic import add
from tinygrad_edu.autograd.ops.linalg import matmul
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import activations, initializers, regularizers
from tinygrad_edu.nn.layer import Layer, LayerOptions


class Weighted(Layer):
    kernel: Tensor
    bias: Tensor | None = None

    def __init__(
        self,
        activation: Function | str | None = None,
        use_bias: bool = True,
        kernel_initializer: initializers.Initializer | str = "glorot_uniform",
        bias_initializer: initializers.Initializer | str = "zeros",
        kernel_regularizer: Function | str | None = None,
        bias_regularizer: Function | str | None = None,
        **layer_options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**layer_options)
        self.activation = activations.get(activation)
        self.use_bias = bool(use_bias)
        self.kernel_initializer = initializers.get(kernel_initializer)
        self.bias_initializer = initializers.get(bias_initializer)
        self.kernel_regularizer = regularizers.get(kernel_regularizer)
        self.bias_regularizer = regularizers.get(bias_regularizer)

    @classmethod
    def _setting_names(cls) -> list[str]:
        shared = [] if cls is Weighted else Weighted._setting_names()
        return list(dict.fromkeys(super()._setting_names() + shared))

    def _add_kernel_and_bias(self, kernel_shape: tuple[int, ...]) -> None:
        self.kernel = self.add_weight(kernel_shape, self.kernel_initializer)
        if self.use_bias:
            self.bias = self.add_weight(kernel_shape[-1:], self.bias_initializer)


def product_behind(node: Node) -> Node | None:
    """If this step is a dense layer adding its bias, the product that it is added to."""
    layer = node.scope.layer if node.op is add and node.scope else None
    if not isinstance(layer, Weighted) or layer.bias is None or node.parents[1] is not layer.bias._node:
        return None
    product = node.parents[0]
    return product if product and product.op is matmul and product.scope is node.scope else None
