# %% [markdown]
# # Lesson 16. From model to service
#
# **What happens after training?** A model in a notebook helps nobody. Someone's program has to be
# able to ask it questions, day after day, in a world that keeps changing. Putting it to work is
# called *deployment*. In this lesson we take lesson 4's coffee model all the way: we save it, serve
# it, watch it go wrong, and fix it.
#
# The server needs two more packages. If they are missing, run `%pip install starlette uvicorn` in a
# cell of the notebook first.

# %%
import json
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import evaluation, nn

tg.set_seed(0)  # the same random numbers on every run
plt.style.use("tinygrad_edu.viz.textbook")
OUT = Path("output")  # a copy of each picture is saved in this folder
OUT.mkdir(exist_ok=True)

# %% [markdown]
# ## The cycle of a project

# %% Scope, collect, train, deploy and watch, with arrows back to collecting tags=["hide-input"]
stages = ["Scope", "Collect", "Train", "Deploy", "Watch"]
figure, plot = plt.subplots(figsize=(7.5, 2.4))
card = {"boxstyle": "round,pad=0.6", "fc": "#dceaf7", "ec": "C6"}
arrow = {"arrowstyle": "-|>", "lw": 2, "shrinkA": 4, "shrinkB": 4}
for i, stage in enumerate(stages):
    plot.text(i, 0, stage, ha="center", va="center", bbox=card, size=11)
for i in range(4):
    plot.annotate("", (i + 0.72, 0), (i + 0.28, 0), arrowprops=arrow | {"color": "C6"})
for start, height, bend in (2, 0.2, 0.5), (4, -0.2, -0.22):
    back = arrow | {"color": "C1", "connectionstyle": f"arc3,rad={bend}"}
    plot.annotate("", (1, height), (start, height), arrowprops=back)
plot.text(1.5, 0.62, "error analysis", ha="center", color="C1")
plot.text(2.5, -0.88, "the world has changed", ha="center", color="C1")
plot.set(xlim=(-0.4, 4.4), ylim=(-1, 0.85))
plot.axis("off")
figure.savefig(OUT / "16_cycle.png")

# %% [markdown]
# 1. **Scope.** Decide what the model is for, and how good it must be. Ours is to tell the staff of
#    a coffee shop whether a roast will be good. Ask too whom a wrong answer could harm. If the
#    examples are people, plan to measure the errors for each group of them, since a good average
#    can hide a group that the model fails.
# 2. **Collect** examples and labels, as close to the real use as possible.
# 3. **Train**, going round lesson 11's loop of choosing, training and diagnosing. This often sends
#    you back for more data.
# 4. **Deploy** the model, so that other programs can use it.
# 5. **Watch** it, and when it gets worse, collect and train again.
#
# Notice the orange arrows. This is a cycle, and a model that is in use is never finished.
#
# ## Train and save
#
# A common bug in deployment is to prepare the inputs in one way for training, and in another way in
# use. So we make the normalization the model's first layer. It is then saved with the weights, and
# nobody can forget it. A `.safetensors` file holds only numbers and a description of the layers.
# Opening one runs no code, so you can share it, and open other people's.


# %%
def train_and_save(X, y, path):
    normalize = nn.Normalization()
    normalize.adapt(X)
    model = tg.Sequential([normalize, nn.Dense(16, "relu"), nn.Dense(1, "sigmoid")])
    model.compile(nn.Adam(0.02), nn.BinaryCrossentropy())
    model.fit(X, y, epochs=60, verbose=0)
    model.save(path)


X, y = tg.data.make_coffee_roasting(1000)
train_and_save(X, y, OUT / "16_coffee.safetensors")
old_model = tg.load(OUT / "16_coffee.safetensors")
print(old_model.predict([[200, 13.0]]).round(2))  # plain degrees and minutes

# %% [markdown]
# ## Serve
#
# A *server* is a program that waits for requests and answers them, as a web site does. This one
# holds the model, so the shop's app needs no Python, and we can replace the model without touching
# the app. Requests and answers are written in *JSON*, a text format that looks much like Python's
# lists and dicts. The server has an *address*, like a web site. Send `{"instances": [[200, 13.0]]}`
# to its page `/predict`, and it answers with a prediction for each row. Its page `/monitor` reports
# on recent requests.
#
# In a terminal you would run `tinygrad-edu serve output/16_coffee.safetensors`, and could then try
# it in a browser. The next cell starts the same command from Python, and defines `ask`, which sends
# it a request. There is no machine learning in it, so you may skip it.


# %%
def start_server(path):
    command = [sys.executable, "-m", "tinygrad_edu", "serve", str(path), "--port", "0"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    greeting = server.stdout.readline().split()
    if not greeting:
        raise RuntimeError("No server started. Are starlette and uvicorn installed?")
    (address,) = (word for word in greeting if word.startswith("http://"))
    return server, address


def stop(server):
    server.terminate()
    server.communicate()


def ask(url, instances=None):
    body = None if instances is None else json.dumps({"instances": instances}).encode()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        return json.load(direct.open(url, body))
    except urllib.error.HTTPError as refusal:
        return json.load(refusal)


# %% [markdown]
# We ask about two roasts, and then send some nonsense, as real users will.

# %%
server, address = start_server(OUT / "16_coffee.safetensors")
answer = ask(f"{address}/predict", [[200, 13.0], [280, 15.0]])
print("classes:", answer["classes"], " chances:", np.round(answer["predictions"], 2).T)
print(ask(f"{address}/predict", [[200, "long"]]))

# %% [markdown]
# ## Watch
#
# Suppose that the shop installs a new thermometer, which reads 30 degrees too high. No request
# fails, and every answer looks as confident as before. In use there are no labels, or not until the
# customers complain, so you cannot see the accuracy fall.
#
# But you can see the inputs. When they stop looking like the training set, that is called *drift*.
# The model's file keeps a *histogram* of each feature: its range is cut into bins, and the share
# $p_i$ of the training examples in each bin is noted. The server counts the shares $q_i$ among
# recent requests, and measures how much would have to be moved to make the two match:
#
# $$
# \text{distance} = \tfrac12 \sum_i \lvert p_i - q_i \rvert .
# $$
#
# With only the bins cool, medium and hot, shares of $[0.3, 0.4, 0.3]$ that become $[0.1, 0.4, 0.5]$
# have moved by $\frac12 (0.2 + 0 + 0.2) = 0.2$. The half is there because whatever moves is counted
# twice, leaving one bin and entering another. A few requests differ from the training set by chance
# alone. So the server warns only when the distance is above 0.1, and also more than chance would
# explain.
#
# > **Predict.** What will the fault do to the accuracy? Which of the two features will the server
# > name?


# %%
def served_accuracy(address, X, y):
    return evaluation.accuracy(y, ask(f"{address}/predict", X.tolist())["classes"])


X_new, y_new = tg.data.make_coffee_roasting(1000, seed=1)
X_misread = X_new + np.array([30, 0])
accuracies, moved = {}, {}
for name, roasts in ("before", X_new), ("after", X_misread):
    accuracies[name] = served_accuracy(address, roasts, y_new)
    moved[name] = ask(f"{address}/monitor")["drift"]["features"]
    print(f"{name}: accuracy {accuracies[name]:.1%}")
    for feature, distance in moved[name].items():
        print(f"    {feature} has moved, by a distance of {distance:.2f}")
stop(server)

# %% [markdown]
# `x[0]` is the temperature. The model is now no better than calling every roast bad. We could work
# out that accuracy only because our data is made up. The server found the fault without any labels.

# %% The old model's good region lies to the left of the misread good roasts
figure = tg.viz.plot_decision_boundary(old_model, X_misread[:400], y_new[:400])
figure.axes[0].set(xlabel="temperature as read, °C", ylabel="minutes")
figure.savefig(OUT / "16_drift.png")

# %% [markdown]
# The orange triangle is where the old model expects good roasts. The good roasts, class 1, have
# shifted 30 degrees to the right, so many now fall outside it. The model has not changed at all,
# but its inputs have.
#
# ## Retrain
#
# An alarm says that something changed, and a person must find out what. Here the best cure would be
# to fix the thermometer. When the change is permanent, collect and label new examples, train again,
# and replace the model.

# %%
X_recent, y_recent = tg.data.make_coffee_roasting(1000, seed=2)
train_and_save(X_recent + np.array([30, 0]), y_recent, OUT / "16_coffee_2.safetensors")

server, address = start_server(OUT / "16_coffee_2.safetensors")
accuracies["retrained"] = served_accuracy(address, X_misread, y_new)
moved["retrained"] = list(ask(f"{address}/monitor")["drift"]["features"])
stop(server)
print(f"Accuracy: {accuracies['retrained']:.1%}")
print("Features that have moved:", moved["retrained"])

# %% [markdown]
# Keep the old file, so that you can go back if the new model turns out worse. The craft of running
# this cycle reliably is known as *MLOps*, for machine learning operations.
#
# ## Your own photos
#
# If you trained on your own photos in [lesson 12](12_transfer_learning.py), you can serve that
# model in the same way.

# %%
PHOTO = None  # the path of a photo to ask about

if PHOTO is not None:
    from PIL import Image

    server, address = start_server(OUT / "12_photos.safetensors")
    photo = tg.pretrained.preprocess(Image.open(PHOTO))
    answer = ask(f"{address}/predict", [photo.tolist()])
    print("The chance of each class:", np.round(answer["probabilities"][0], 2))
    stop(server)

# %% [markdown]
# ## In TensorFlow
#
# ```python
# import tensorflow as tf
#
# model = tf.keras.Sequential([tf.keras.Input((2,)), tf.keras.layers.Dense(1)])
# model.save("coffee.keras")                   # model.save("coffee.safetensors")
# tf.keras.models.load_model("coffee.keras")   # tg.load("coffee.safetensors")
# ```
#
# TensorFlow's server is a separate program, TensorFlow Serving. To run one of our models where
# there is no Python, [export it](../docs/deployment.md) in the ONNX format, which many languages
# can read.
#
# ## Exercises
#
# In lesson 9's [`c4_choosing`](../docs/exercises.md) you scaled new examples with the training
# set's numbers, which is the habit that deployment depends on. Then serve a model of your own from
# a terminal, and open its address in a browser.
#
# ## Questions
#
# **1.** The shop changes to a bean that burns sooner, but keeps to the same temperatures and times.
# Will the server notice?
#
# <details><summary>Answer</summary>
#
# No. The inputs look as they always did, and it is the right answers that have changed. Only labels
# can show that, so have a few recent examples labelled regularly.
#
# </details>
#
# **2.** Why not have the server normalize each batch of requests by that batch's own mean and
# spread?
#
# <details><summary>Answer</summary>
#
# A roast's answer would then depend on which others were sent with it, and a single roast has no
# spread at all. The weights were learnt for the training set's mean and spread.
#
# </details>
#
# **3.** The test accuracy was 98 %, but from the first day in use it is only 85 %. Nothing has had
# time to drift. What would you suspect?
#
# <details><summary>Answer</summary>
#
# That the collected data was never like the real use, or that the inputs are prepared differently,
# for instance in °F instead of °C. Compare some real requests with some training examples.
#
# </details>
