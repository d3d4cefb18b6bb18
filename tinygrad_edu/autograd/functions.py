"""The functions that NumPy lacks. Given a tensor they record; given plain data they give an array."""

from typing import Any

from tinygrad_edu.autograd import labels as label_checks
from tinygrad_edu.autograd.labels import operand
from tinygrad_edu.autograd.op import plain
from tinygrad_edu.autograd.ops import activations, cross_entropy, reductions
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.support.arrays import Array, Axis, is_array
from tinygrad_edu.support.devices import beside
from tinygrad_edu.support.errors import look_up

REDUCTIONS = {name: name for name in ("mean", "sum", "none")}


def relu(x: Any) -> Array:
    """The rectified linear unit: it keeps positive numbers, and turns negative ones into 0.

    This is the usual activation for hidden layers. An activation is the bend after a layer's weighted sums,
    without which many layers could do no more than one. ReLU is quick, and does not flatten out for large
    inputs as the sigmoid does, so gradients pass through many layers without fading. Give it to a layer by
    name, as `nn.Dense(25, "relu")`, or call it in a formula of your own. Lesson 5 compares the activations.

    Formula:
        y = max(x, 0)
        dy/dx = 1 where x > 0, and 0 elsewhere

        At 0, where it has a corner, the slope is taken to be 0.

    Shapes:
        Any shape goes in, and the same shape comes out.

    Args:
        x: The numbers to bend: a tensor, an array, a list or one number.

    Returns:
        A tensor if `x` is one, and otherwise a plain array.

    Example:
        >>> x = tg.Tensor([-2, 3], requires_grad=True)
        >>> tg.relu(x)
        Tensor([0., 3.], requires_grad=True)
        >>> tg.relu(x).sum().backward()
        >>> x.grad
        array([0., 1.])
    """
    return x.relu() if isinstance(x, Tensor) else activations.relu(operand(x))


def leaky_relu(x: Any, negative_slope: float = 0.01) -> Array:
    """A ReLU that shrinks negative numbers instead of turning them into 0, so that no unit goes dead.

    A ReLU unit whose sum is negative for every example gets no gradient, and so stops learning: it is dead.
    A small slope on the negative side gives it a way back. Pass it to a layer as the activation, as
    `nn.Dense(25, tg.leaky_relu)`. The name `"leaky_relu"` works there too, but means a slope of 0.2.

    Formula:
        y = x where x > 0, and negative_slope · x elsewhere
        dy/dx = 1 where x > 0, and negative_slope elsewhere

    Shapes:
        Any shape goes in, and the same shape comes out.

    Args:
        x: The numbers to bend: a tensor, an array, a list or one number.
        negative_slope: What negative numbers are multiplied by. With 0 this is ReLU, and with 1 there is no
            bend at all. Default: `0.01`.

    Returns:
        A tensor if `x` is one, and otherwise a plain array.

    Example:
        >>> tg.leaky_relu([-2, 3], 0.1)
        array([-0.2,  3. ])
    """
    return activations.leaky_relu(operand(x), slope=float(negative_slope))


def elu(x: Any) -> Array:
    """The exponential linear unit: it keeps positive numbers, and bends negative ones smoothly down to −1.

    It is an activation for hidden layers, like ReLU, but it has no corner, and a unit whose sum is a little
    negative still gets a gradient. Give it to a layer by name, as `nn.Dense(25, "elu")`.

    Formula:
        y = x where x > 0, and exp(x) − 1 elsewhere
        dy/dx = 1 where x > 0, and exp(x) elsewhere

    Shapes:
        Any shape goes in, and the same shape comes out.

    Args:
        x: The numbers to bend: a tensor, an array, a list or one number.

    Returns:
        A tensor if `x` is one, and otherwise a plain array.

    Example:
        >>> nn.activations.elu([-100, 3])
        array([-1.,  3.])
    """
    return activations.elu(operand(x))


def gelu(x: Any) -> Array:
    """The Gaussian error linear unit: the smooth ReLU of transformers, the networks of lesson 19.

    It multiplies `x` by the chance that a standard normal number, one drawn from the bell curve with mean 0
    and standard deviation 1, is below `x`. So large numbers are kept and very negative ones become 0, with
    a gentle curve between. Give it to a layer by name, as `nn.Dense(25, "gelu")`.

    Formula:
        y = x · Φ(x)                Φ(x) is that chance
        dy/dx = Φ(x) + x · φ(x)     φ(x) = exp(−x² / 2) / √(2π)

    Shapes:
        Any shape goes in, and the same shape comes out.

    Args:
        x: The numbers to bend: a tensor, an array, a list or one number.

    Returns:
        A tensor if `x` is one, and otherwise a plain array.

    Example:
        >>> nn.activations.gelu([-1, 0, 1]).round(3).tolist()
        [-0.159, 0.0, 0.841]
    """
    return activations.gelu(operand(x))


def sigmoid(x: Any) -> Array:
    """Turn any score into a probability between 0 and 1, with the S-shaped curve of logistic regression.

    Use it to answer a yes-or-no question: as the last layer's activation, `nn.Dense(1, "sigmoid")`, or on
    the raw scores of a model that has none. In hidden layers `relu` usually learns faster, because far from
    0 the sigmoid is flat and passes almost no gradient back. No score is too large for it. For a loss, give
    the scores themselves to `sigmoid_cross_entropy`.

    Formula:
        y = 1 / (1 + exp(−x))
        dy/dx = y · (1 − y)

    Shapes:
        Any shape goes in, and the same shape comes out.

    Args:
        x: The scores: a tensor, an array, a list or one number.

    Returns:
        The probabilities: a tensor if `x` is one, and otherwise a plain array.

    Example:
        >>> tg.sigmoid([-1000, 0, 1000])
        array([0. , 0.5, 1. ])
        >>> tg.grad(tg.sigmoid)(0.0)  # where it is steepest
        array(0.25)
    """
    return x.sigmoid() if isinstance(x, Tensor) else activations.sigmoid(operand(x))


def softplus(x: Any) -> Array:
    """A ReLU with a rounded corner: close to 0 for negative numbers, and close to `x` for large ones.

    It is never negative, and unlike ReLU it still has a slope below 0. That suits a last layer that
    predicts something positive, such as a price: `nn.Dense(1, "softplus")`. No input is too large for it.

    Formula:
        y = log(1 + exp(x))
        dy/dx = sigmoid(x)

    Shapes:
        Any shape goes in, and the same shape comes out.

    Args:
        x: The numbers to bend: a tensor, an array, a list or one number.

    Returns:
        A tensor if `x` is one, and otherwise a plain array.

    Example:
        At 0 it is log 2.

        >>> tg.softplus([0, 1000]).round(3).tolist()
        [0.693, 1000.0]
    """
    return activations.softplus(operand(x))


def softmax(x: Any, axis: int = -1) -> Array:
    """Turn a row of scores, one for each class, into probabilities that add up to 1.

    It does for several classes what the sigmoid does for two. The highest score gets the highest
    probability, and only the differences between the scores matter, so no score is too large. Use it as the
    last layer's activation, `nn.Dense(10, "softmax")`, or on the raw scores of a model that has none. For a
    loss, give the scores themselves to `softmax_cross_entropy`. Lesson 6 explains why.

    Formula:
        yᵢ = exp(xᵢ) / Σⱼ exp(xⱼ)       the sum is over the classes
        ∂yᵢ/∂xᵢ = yᵢ · (1 − yᵢ)
        ∂yᵢ/∂xⱼ = −yᵢ · yⱼ              for any other class j

    Shapes:
        The shape stays the same. It is usually `(m, classes)`, with one of the `m` examples in each row.

    Args:
        x: The scores: a tensor, an array or a list.
        axis: The axis along which the classes lie. Default: `-1`, the last, so that each row adds up to 1.

    Returns:
        The probabilities: a tensor if `x` is one, and otherwise a plain array.

    Example:
        A score that is higher by 1 is e ≈ 2.7 times as probable.

        >>> tg.softmax([1, 2, 3, 4]).round(2)
        array([0.03, 0.09, 0.24, 0.64])
    """
    return x.softmax(axis) if isinstance(x, Tensor) else activations.softmax(operand(x), axis=axis)


def log_softmax(x: Any, axis: int = -1) -> Array:
    """The logarithm of the softmax, exact even where the probability itself would round to 0.

    Losses for classification are made of the logarithms of probabilities. If you write one of your own, use
    this in place of `np.log(tg.softmax(x))`, in which a tiny probability becomes 0 and its logarithm minus
    infinity. A layer takes it by name, as `nn.Dense(10, "log_softmax")`.

    Formula:
        yᵢ = xᵢ − log Σⱼ exp(xⱼ)        the sum is over the classes
        ∂yᵢ/∂xᵢ = 1 − pᵢ                p = softmax(x)
        ∂yᵢ/∂xⱼ = −pⱼ                   for any other class j

    Shapes:
        The shape stays the same. It is usually `(m, classes)`, with one of the `m` examples in each row.

    Args:
        x: The scores: a tensor, an array or a list.
        axis: The axis along which the classes lie. Default: `-1`, the last.

    Returns:
        The natural logarithms of the probabilities, which are 0 or less: a tensor if `x` is one, and
        otherwise a plain array.

    Example:
        The first probability is exp(−1000), too small for a float to hold.

        >>> tg.log_softmax([0, 1000])
        array([-1000.,     0.])
    """
    return activations.log_softmax(operand(x), axis=axis)


def logsumexp(x: Any, axis: Axis = None, keepdims: bool = False) -> Array:
    """The logarithm of a sum of exponentials, computed without overflow: a smooth maximum.

    The result is a little above the largest number, and unlike a true maximum it gives the others a share
    of the gradient too. It is the logarithm of what softmax divides by, so it turns up in losses. Written
    out in NumPy it would overflow, because exp(1000) is too large for a float.

    Formula:
        y = log Σᵢ exp(xᵢ)
        ∂y/∂xᵢ = exp(xᵢ − y), which is softmax(x)ᵢ

    Shapes:
        The axes that are summed over disappear: with `axis=1`, `(m, n)` becomes `(m,)`.

    Args:
        x: The numbers: a tensor, an array or a list.
        axis: The axis to sum along, or a tuple of axes. Default: `None`, all of them, giving one number.
        keepdims: Whether those axes stay, with size 1. Default: `False`.

    Returns:
        A tensor if `x` is one, and otherwise a plain array or number.

    Example:
        This is 1000 + log 2.

        >>> print(tg.logsumexp([1000, 1000]).round(3))
        1000.693
    """
    return reductions.logsumexp(operand(x), axis=axis, keepdims=keepdims)


def softmax_cross_entropy(logits: Any, labels: Any, reduction: str = "mean") -> Array:
    """The loss for choosing one class of many: minus the logarithm of the right class's probability.

    It is near 0 when the model is sure of the right class, and grows without limit as the model becomes
    sure of a wrong one. It takes logits, the raw scores of a last layer with no activation, and applies the
    softmax itself. Done as a single step like this, the loss is exact even where a probability would round
    to 0. Call it in a training loop of your own. For `model.compile`, the same loss is
    `nn.SparseCategoricalCrossentropy(from_logits=True)`. Lesson 6 works through it.

    Formula:
        p = softmax(z)              z is one example's logits
        loss = −Σᵢ tᵢ · log(pᵢ)     t is its row of true probabilities
        ∂loss/∂zᵢ = pᵢ − tᵢ         prediction minus truth

        A class number stands for a t that is 1 there and 0 elsewhere,
        so loss = −log(p[label]). Taking the mean of m examples' losses
        divides the gradient by m.

    Shapes:
        `logits` is `(m, classes)`, for `m` examples. `labels` is `(m,)` or `(m, 1)` if it holds class
        numbers, and `(m, classes)` if it holds probabilities. There may be more axes before the classes.

    Args:
        logits: The raw scores, for at least two classes: a tensor, an array or a list.
        labels: The right answers: class numbers, counted from 0, or rows of probabilities that add up to 1.
        reduction: What to do with the examples' losses: `"mean"` averages them, `"sum"` adds them up, and
            `"none"` keeps them apart. Default: `"mean"`.

    Returns:
        One number, or with `"none"` one for each example. It is a tensor if `logits` is one.

    Raises:
        ValueError: If the labels do not fit the logits, or the logits are a tensor that has already been
            through a softmax or a sigmoid.

    Example:
        Equal scores give each of four classes a probability of 0.25, so the loss is log 4.

        >>> z = tg.Tensor([[0, 0, 0, 0]], requires_grad=True)
        >>> loss = tg.softmax_cross_entropy(z, [2])
        >>> loss.backward()
        >>> round(loss.item(), 3), z.grad
        (1.386, array([[ 0.25,  0.25, -0.75,  0.25]]))
        >>> print(tg.softmax_cross_entropy([[1000, 0, -1000]], [1]))  # sure, and wrong
        1000.0
    """
    logits = operand(logits)
    labels = beside(
        plain(logits), labels if is_array(labels) and labels.dtype.kind in "iu" else operand(labels)
    )
    reduction = look_up("reduction", reduction, REDUCTIONS)
    label_checks.check_logits(logits, "Pass the scores from before it")
    label_checks.check_several_classes(logits.shape)
    if labels.shape == logits.shape:
        label_checks.check_probability_rows(labels)
        targets = label_checks.with_dtype(labels, logits.dtype)
        return cross_entropy.soft_cross_entropy(logits, targets, reduction=reduction)
    labels = label_checks.class_numbers(labels, logits.shape)
    return cross_entropy.softmax_cross_entropy(logits, labels, reduction=reduction)


def sigmoid_cross_entropy(logits: Any, targets: Any, reduction: str = "mean") -> Array:
    """The loss for yes-or-no questions, which is the loss of logistic regression.

    It takes logits, the raw scores of a last layer with no activation, and applies the sigmoid itself. Done
    as a single step like this, the loss is exact even where a probability would round to 0 or 1. Each score
    is a question of its own, so an example can have several. Call it in a training loop of your own. For
    `model.compile`, the same loss is `nn.BinaryCrossentropy(from_logits=True)`.

    Formula:
        p = sigmoid(z)              z is one logit, and t is its target
        loss = −t · log(p) − (1 − t) · log(1 − p)
        ∂loss/∂z = p − t            prediction minus truth

        Taking the mean of n such losses divides the gradient by n.

    Shapes:
        `logits` has any shape, usually `(m, 1)` for `m` examples. `targets` has the same shape, with `(m,)`
        counting as `(m, 1)`.

    Args:
        logits: The raw scores: a tensor, an array or a list.
        targets: The right answers: 1 for yes, 0 for no, or a probability in between.
        reduction: What to do with the losses: `"mean"` averages them, `"sum"` adds them up, and `"none"`
            keeps them apart. Default: `"mean"`.

    Returns:
        One number, or with `"none"` one for each logit. It is a tensor if `logits` is one.

    Raises:
        ValueError: If a target is outside 0 to 1, the shapes differ, or the logits are a tensor that has
            already been through a sigmoid or a softmax.

    Example:
        A score of 0 means a probability of 0.5, so the loss is log 2.

        >>> z = tg.Tensor([0], requires_grad=True)
        >>> loss = tg.sigmoid_cross_entropy(z, [1])
        >>> loss.backward()
        >>> round(loss.item(), 3), z.grad
        (0.693, array([-0.5]))
        >>> print(tg.sigmoid_cross_entropy([40.0], [0]))  # sure, and wrong
        40.0
    """
    logits = operand(logits)
    reduction = look_up("reduction", reduction, REDUCTIONS)
    label_checks.check_logits(logits, "Pass the scores from before it")
    targets = label_checks.shaped_like(beside(plain(logits), operand(targets)), logits.shape)
    label_checks.check_binary(targets)
    targets = label_checks.with_dtype(targets, logits.dtype)
    return cross_entropy.sigmoid_cross_entropy(logits, targets, reduction=reduction)
