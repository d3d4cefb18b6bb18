# %% [markdown]
# # 1. Neurons: how does a network turn inputs into a prediction?
#
# You know logistic regression: multiply each input by a weight, add a bias, and squash the sum with a
# sigmoid. That is all a neuron is. The name comes from the brain, but this is only a cartoon of a
# nerve cell, and what we build from it is narrow AI: it does one job.

# %%
import timeit
from pathlib import Path

import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import nn

tg.set_seed(0)
OUT = Path("output")
OUT.mkdir(exist_ok=True)

# %% [markdown]
# ## One neuron
#
# Will a T-shirt be a top seller? Begin with one input, its price. The neuron's output is called its
# *activation*, `a`.

# %%
w, b = -0.2, 4.0
for price in 10, 20, 30:
    print(f"At ${price}, the chance is {tg.sigmoid(w * price + b):.2f}")

# %% [markdown]
# ## A layer
#
# A layer is several neurons, or *units*, that all see the same inputs. The weights form a matrix `W`
# with one **column** for each unit. Here is the layer as a loop over its units, and as a single
# matrix product.


# %%
def dense_loop(x, W, b):
    z = np.zeros(W.shape[1])
    for unit in range(W.shape[1]):
        z[unit] = np.dot(x, W[:, unit]) + b[unit]
    return z


x = np.array([200.0, 17.0])
W = np.array([[1.0, -3.0, 5.0], [-2.0, 4.0, -6.0]])
b = np.array([-1.0, 1.0, 2.0])
z_loop, z_product = dense_loop(x, W, b), x @ W + b
print("loop:", z_loop, " product:", z_product)

# %% [markdown]
# They agree. The product also takes a whole batch at once, with one example in each **row** of `X`,
# and it is far quicker.

# %%
rng = np.random.default_rng(0)
X_big, W_big, b_big = rng.random((200, 400)), rng.random((400, 25)), rng.random(25)
loop_time = min(timeit.repeat(lambda: [dense_loop(row, W_big, b_big) for row in X_big], number=1))
product_time = min(timeit.repeat(lambda: X_big @ W_big + b_big, number=1))
print(f"The product is {loop_time / product_time:.0f} times as fast here.")

# %% [markdown]
# ## Rows, columns and tensors
#
# These three hold the same numbers, and are not the same thing. Layers want rows. They give back a
# *tensor*: an array that remembers how it was computed. `.numpy()` turns it into a plain array.

# %%
print("1-D array:", x.shape, " row:", x.reshape(1, -1).shape, " column:", x.reshape(-1, 1).shape)
layer = nn.Dense(3)
layer.build((None, 2))  # any number of rows, each with 2 features
layer.set_weights([W, b])
z = layer(x.reshape(1, -1))
print(z, "as an array is", z.numpy())

# %% [markdown]
# ## A network
#
# Feed one layer's activations to the next. Four features go into a *hidden* layer of three units, and
# those into one output. We choose the weights by hand, so that the hidden units mean *affordable*,
# *well known* and *seems good*. From lesson 4 on, training finds them.
#
# A superscript in brackets is the layer and a subscript is the unit: a₂⁽¹⁾ is the second unit of the
# first layer. The input counts as layer 0.

# %%
model = tg.Sequential([nn.Input((4,)), nn.Dense(3, "sigmoid"), nn.Dense(1, "sigmoid")])
W1 = [
    [-4, 0, 1],  # price
    [-2, 0, 0],  # shipping cost
    [0, 5, 0],  # marketing
    [0, 0, 4],  # material
]
model.set_weights([W1, [3, -2, -2], [[4], [3], [3]], [-6]])

shirts = np.array([[0.2, 0.1, 0.9, 0.8], [0.9, 0.8, 0.1, 0.3]])  # each feature from 0 (low) to 1 (high)
chances = model.predict(shirts)[:, 0]
for shirt, chance in zip(shirts, chances, strict=True):
    print(shirt, f"sells with chance {chance:.2f}:", "yes" if chance >= 0.5 else "no")

# %%
tg.draw(model, shirts, view="neurons").save(OUT / "01_neurons.svg")

# %% [markdown]
# Computing from left to right like this is the *forward pass*. The next picture shows it as the
# computer does it, a matrix at a time. Open `output/01_forward.html` to step through it.

# %%
tg.draw(model, shirts).save(OUT / "01_forward.svg").save(OUT / "01_forward.html")

# %% [markdown]
# ## Try it
#
# - Find the highest price at which the first shirt still sells.
# - Give `layer` the 1-D array `x`, and read what it says.
