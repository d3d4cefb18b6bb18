# %% [markdown]
# # Lesson 19. Sequences
#
# **Can a network invent words?** So far, every input has had a fixed size. But a word, a sentence
# or a tune is a *sequence*: it has any length, and its order matters. We shall teach a network one
# small skill, to guess the next letter of a word from the letters so far. Let it guess again and
# again, and it writes. A chatbot's *language model* does the same, with pieces of words in place of
# letters.

# %%
import re
from pathlib import Path
from pydoc_data.topics import topics

import matplotlib.pyplot as plt
import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import evaluation, nn

tg.set_seed(0)  # the same random numbers on every run
plt.style.use("tinygrad_edu.viz.textbook")
OUT = Path("output")  # a copy of each picture is saved in this folder
OUT.mkdir(exist_ok=True)

# %% [markdown]
# ## Words as examples
#
# Our words come from Python's built-in help, which is already on your computer. We give each letter
# a number, its *id*. A `^` marks the start of a word. A full stop marks its end, and fills the rest
# of the row. The targets are just the inputs moved along by one:
#
# | Input so far ends with | `^` | `l` | `o` | `o` | `p` |
# | --- | --- | --- | --- | --- | --- |
# | Target | `l` | `o` | `o` | `p` | `.` |
#
# So each place, or *step* (not a step of training), is a choice among 27 classes, the full stop and
# the letters, with the softmax and the loss of lesson 6. Nobody has to label anything.

# %%
letters, steps = ".abcdefghijklmnopqrstuvwxyz^", 11  # so "." has id 0, and "^" 27
words = sorted(set(re.findall(r"\b[a-z]{3,10}\b", " ".join(topics.values()))))


def to_ids(word):
    return [letters.index(letter) for letter in "^" + word.ljust(steps, ".")]


rows = np.array([to_ids(word) for word in words])
train, cv, _ = evaluation.split(rows[:, :-1], rows[:, 1:], (0.85, 0.15, 0))
print(f"{len(words):,} words. 'loop' is {to_ids('loop')}")

# %% [markdown]
# ## Embeddings: a row for each letter
#
# An id is only a name. The letter `b` is not twice `a`, so we must not feed 2 and 1 to a dense
# layer. An *embedding* is a table $E$, with a row of numbers for each id, and the layer simply
# looks the row up:
#
# $$
# x_t = E[\text{id at step } t].
# $$
#
# The rows start out random, and are learnt like any other weights. Letters that behave alike can
# then come to have similar rows. Our first model is an embedding and a dense layer, applied to each
# step by itself. So it knows only the latest letter.
#
# Follow the shapes. The ids are `(words, 11)`. There are 28 different ids, and we give each 16
# numbers, so the embedding makes `(words, 11, 16)`. `Dense` acts on the last axis only, and gives
# 27 logits at every step, as `^` is never a target. The cost is the mean loss over all the steps of
# all the words.
#
# To write a word, we start from the `^`, draw a letter at random with the probabilities that the
# model gives, add it to the word, and ask again.
#
# > **Predict.** A model that knows nothing has a loss of $\log 27 = 3.3$. What will words look like
# > from one that sees one letter back?


# %%
def invent(model, rng):
    ids = [letters.index("^")]
    for _ in range(steps):
        # predict_proba is predict and then softmax. We want only the last step.
        chances = model.predict_proba([ids])[0, -1]
        ids.append(rng.choice(27, p=chances))
        if ids[-1] == 0:
            break
    return "".join(letters[i] for i in ids).strip("^.")


losses = {}


def train_and_show(name, model, rate, epochs):
    loss = nn.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(nn.Adam(rate), loss, jit_compile=True)
    model.fit(*train, epochs=epochs, verbose=0)

    X_cv, y_cv = cv
    real = X_cv != 0  # the filling after a word is easy to guess, so leave it out
    losses[name] = float(loss(y_cv[real], model.predict(X_cv)[real]))
    rng = np.random.default_rng(0)
    print(f"cv loss {losses[name]:.2f}:", *(invent(model, rng) for _ in range(10)))


one_back = tg.Sequential([nn.Embedding(28, 16), nn.Dense(27)])
train_and_show("one letter back", one_back, rate=0.01, epochs=10)

# %% [markdown]
# Each pair of neighbouring letters is plausible, but the words make no sense as a whole, and often
# stop too soon or too late. The model cannot even know how long its word is. It needs a memory.
#
# ## A recurrent layer carries a memory
#
# A *recurrent* layer reads the sequence one step at a time. It keeps a list of numbers $h$, its
# *state*, which starts at zero. At each step it mixes the new input with the old state:
#
# $$
# h_t = \tanh(x_t W + h_{t-1} U + b).
# $$
#
# This is a dense layer with two inputs, and so two matrices of weights. $\tanh$ is an activation
# with the sigmoid's shape, which runs from $-1$ to $1$. The same $W$, $U$ and $b$ serve at every
# step, just as a filter serves in every place.
#
# Take one unit, with $W = 1$, $U = 0.5$ and $b = 0$, and the inputs $[1, 0, 0]$. Then
# $h_1 = \tanh 1 = 0.76$, and $h_2 = \tanh(0 + 0.5 \cdot 0.76) = 0.36$.
#
# > **Predict.** What is $h_3$? What becomes of the memory of that first input?

# %%
unit = nn.SimpleRNN(1, return_sequences=True)  # give h at every step, not just the last
unit.build((None, 3, 1))  # examples, steps, features
unit.set_weights([[[1.0]], [[0.5]], [0.0]])
states = unit([[[1], [0], [0]]]).numpy().ravel()
print(states.round(2))

# %% [markdown]
# It fades. Here is the same unit *unrolled*, with a card for each thing that it computes. It is a
# deep network, with one layer for each step. Follow the gradients from right to left, and see them
# fade too, by about half at every step.

# %% A recurrent unit unrolled over three steps, whose gradient shrinks on its way back
x1 = tg.Tensor(1.0, requires_grad=True)
h1 = np.tanh(x1)
h2 = np.tanh(0.5 * h1)  # the later inputs are 0, and add nothing
h3 = np.tanh(0.5 * h2)
h3.backward()
tg.draw(h3).save(OUT / "19_unrolled.svg")

# %% [markdown]
# The *long short-term memory*, `nn.LSTM`, is a recurrent layer that learns what to keep and what to
# forget, and so remembers for longer. For short words, the simple one will do.

# %%
recurrent = tg.Sequential(
    [nn.Embedding(28, 16), nn.SimpleRNN(64, return_sequences=True), nn.Dense(27)]
)
train_and_show("recurrent", recurrent, rate=0.005, epochs=15)

# %% [markdown]
# The loss is lower, and the words have something like syllables and endings.
#
# ## Attention looks back directly
#
# Instead of squeezing the past into one state, why not let each step look at all the earlier ones,
# and choose what it needs? That is *attention*. Three dense layers turn each step's $x$ into three
# lists of $d$ numbers. Its *query* $q$ says what it is looking for, its *key* $k$ says what it has,
# and its *value* $v$ is what it hands over if chosen.
#
# Step $t$ scores each step $j$ by how well that step's key matches its own query. The match is
# their *dot product*: multiply them element by element, and add up. A softmax turns the scores into
# shares, and the result is a blend of the values:
#
# $$
# s_j = \frac{q_t \cdot k_j}{\sqrt d}, \qquad
# p = \operatorname{softmax}(s), \qquad
# \text{result}_t = \sum_{j \le t} p_j \, v_j .
# $$
#
# Dividing by $\sqrt d$ only keeps the scores from growing with $d$. The sum stops at $t$, because a
# step must not see the letter that it is meant to guess. We arrange that by setting the later
# steps' scores to $-\infty$, which the softmax turns into shares of 0. This is the *causal mask*.
#
# Try three steps with $d = 1$, keys $[2, 0, 1]$, values $[10, 20, 30]$, and every query 1. The
# second step sees the scores $[2, 0]$. Their softmax is $[0.88, 0.12]$, so its result is
# $0.88 \cdot 10 + 0.12 \cdot 20 = 11.2$.
#
# > **Predict.** What is the first step's result?

# %%
q, k, v = np.array([1, 1, 1]), np.array([2, 0, 1]), np.array([10, 20, 30])
scores = np.outer(q, k)  # row t holds step t's score for every step
allowed = np.tri(3, dtype=bool)  # true on and below the diagonal
shares = tg.softmax(np.where(allowed, scores, -np.inf))
print(shares.round(2), "gives", (shares @ v).round(1))

# %% [markdown]
# It is 10, as the first step can see only itself.
#
# ## A small transformer
#
# A *transformer* is attention with a few extra parts around it:
#
# - A blend takes no notice of order. So we add to each letter's embedding a learnt row for its
#   *place* in the word. That needs a layer of our own: `build` makes its weights, and `call`
#   computes its output.
# - Several attentions, called *heads* (unrelated to lesson 12's), run side by side, so that a step
#   can look for several things. Their results are joined, and a dense layer mixes them.
# - Two dense layers then work on what each step has gathered.
# - Each part's result is *added* to its input, which gives the gradient a short way back. And
#   `LayerNormalization` shifts and scales each step's own numbers to a mean of 0 and a spread of 1,
#   which keeps training steady.
#
# Because of those additions, the layers no longer form a simple row. So we call each one on a
# placeholder for the data, `nn.Input`, and `tg.Model` joins up whatever lies between that and the
# output. Writing `nn.Dense(32)(h)` makes a layer, and calls it on `h` at once.


# %%
class Places(nn.Layer):
    def build(self, input_shape):
        # A learnt table with a row for each place, random at first.
        self.rows = self.add_weight((steps, input_shape[-1]), "random_normal")

    def call(self, x):
        return x + self.rows[: x.shape[1]]


so_far = nn.Input((None,), dtype="int32")  # ids, for any number of steps
x = nn.Embedding(28, 32)(so_far)
x = Places()(x)

h = nn.LayerNormalization()(x)
attention = nn.MultiHeadAttention(num_heads=4, key_dim=8)  # d is 8
# h is given twice: it supplies the queries, and also the keys and values.
gathered, looks = attention(h, h, use_causal_mask=True, return_attention_scores=True)
x = x + gathered

h = nn.LayerNormalization()(x)
h = nn.Dense(128, "relu")(h)
x = x + nn.Dense(32)(h)

h = nn.LayerNormalization()(x)
transformer = tg.Model(so_far, nn.Dense(27)(h))
train_and_show("transformer", transformer, rate=0.003, epochs=20)

# %% [markdown]
# We can see where it looks, by making a second model that ends at the shares.

# %% Where each of the four heads looks, at each letter of a word tags=["hide-input"]
word = "^printing"
looked = tg.Model(so_far, looks).predict([[letters.index(c) for c in word]])[0]
figure, plots = plt.subplots(2, 2, figsize=(6, 5.6))
for head, plot in enumerate(plots.flat):
    shading = plot.imshow(looked[head], cmap="Blues", vmin=0, vmax=1)
    plot.set_xticks(range(len(word)), list(word))
    plot.set_yticks(range(len(word)), list(word))
    plot.set(title=f"head {head + 1}", xlabel="looks at", ylabel="current letter")
figure.colorbar(shading, ax=plots, label="share", shrink=0.6)
figure.savefig(OUT / "19_attention.png")

# %% [markdown]
# Each row is one step's shares, and adds up to 1. Notice the blank triangle, which is the causal
# mask. Then compare the heads along the row of the last `n`. To guess the `g` of *ing*, it helps to
# know that an `i` came just before, and a head may have learnt to look there.
#
# On short words, the transformer and the recurrent layer are about equally good. The transformer
# wins on long texts, because any step can reach any other in one move, and because all the steps
# can be trained at once. Stack dozens of these pairs of attention and dense layers, train them on a
# large part of the web, and you have a large language model. It is still a graph of simple ops, a
# cross-entropy, `backward()` and Adam. You know them all.
#
# ## In TensorFlow
#
# ```python
# from tensorflow.keras import layers
#
# layers.Embedding(28, 16)                            # nn.Embedding(28, 16)
# layers.SimpleRNN(64, return_sequences=True)         # nn.SimpleRNN(...)
# layers.MultiHeadAttention(num_heads=4, key_dim=8)   # nn.MultiHeadAttention(...)
# ```
#
# ## Exercises
#
# An embedding is indexing, whose rule you write in [`e10_indexing`](../docs/exercises.md). In
# `e18_attention`, the last exercise, you write causal attention, and your own framework invents the
# names of animals.
#
# ## Questions
#
# **1.** You forget the causal mask. What happens to the training loss, and to the invented words?
#
# <details><summary>Answer</summary>
#
# The loss falls nearly to 0, as each step learns to copy its target from the next input. But when
# the model writes, there is no next input yet, so the words are empty, or nonsense. A loss that is
# too good to be true usually means that the answer has leaked in.
#
# </details>
#
# **2.** Why do we draw each letter at random, instead of taking the likeliest?
#
# <details><summary>Answer</summary>
#
# The model would write the same word every time.
#
# </details>
#
# **3.** How many parameters has our `SimpleRNN(64)`, on embeddings of 16 numbers? How many would it
# need for words twice as long?
#
# <details><summary>Answer</summary>
#
# $W$ has $16 \cdot 64$, $U$ has $64 \cdot 64$ and $b$ has 64, which makes 5,184. It needs no more
# for longer words, as every step uses the same ones.
#
# </details>
