# %% [markdown]
# # 16. Deployment: what happens after training?
#
# A project goes round a cycle: decide the scope, collect data, train, deploy, watch, and collect
# again. Our scope is to tell a coffee roaster whether a roast will be good. This lesson needs `pip
# install ".[serve]"`.

# %%
import json
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import evaluation, nn

PHOTO_MODEL = None  # or the file that lesson 12 saved from your photos,
PHOTO = None  # and a photo to ask it about

tg.set_seed(0)
OUT = Path("output")
OUT.mkdir(exist_ok=True)

# %% [markdown]
# ## Collect, train, save
#
# The normalization goes inside the model, so that whoever uses it cannot forget it. The file holds no
# code, and is safe to share.


# %%
def train_and_save(X, y, path):
    model = tg.Sequential([nn.Normalization(), nn.Dense(16, "relu"), nn.Dense(1, "sigmoid")])
    model.layers[0].adapt(X)
    model.compile(nn.Adam(0.02), nn.BinaryCrossentropy())
    model.fit(X, y, epochs=60, verbose=0)
    model.save(path)


train_and_save(*tg.data.make_coffee_roasting(1000), OUT / "16_coffee.safetensors")

# %% [markdown]
# ## Serve
#
# In a terminal you would run `tinygrad-edu serve output/16_coffee.safetensors`. Here we start it from
# Python, on any free port. Any program can now ask for predictions, by sending JSON.


# %%
def start_server(path):
    command = [sys.executable, "-m", "tinygrad_edu", "serve", str(path), "--port", "0"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    (address,) = (word for word in server.stdout.readline().split() if word.startswith("http://"))
    return server, address


def stop(server):
    server.terminate()
    server.communicate()


def ask(url, instances=None):
    body = None if instances is None else json.dumps({"instances": instances}).encode()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))  # it is on this machine
    try:
        return json.load(direct.open(url, body))
    except urllib.error.HTTPError as refusal:
        return json.load(refusal)


def served_accuracy(address, X, y):
    predictions = np.array(ask(f"{address}/predict", X.tolist())["predictions"])
    return evaluation.accuracy(y, predictions >= 0.5)


server, address = start_server(OUT / "16_coffee.safetensors")
print(ask(f"{address}/health"))
print(ask(f"{address}/predict", [[200, 13.0], [280, 15.0]]))
print(ask(f"{address}/predict", [[200, "long"]]))

# %% [markdown]
# ## Watch
#
# In use there are no labels, so you cannot see the accuracy. But you can see whether the inputs still
# look like the training set. When they stop doing so, that is *drift*. Suppose that a new thermometer
# reads 30 degrees too high.

# %%
X_new, y_new = tg.data.make_coffee_roasting(1000, seed=1)
X_misread = X_new + np.array([30, 0])
accuracies, drift = {}, {}
for name, X in ("before", X_new), ("after", X_misread):
    accuracies[name] = served_accuracy(address, X, y_new)
    drift[name] = ask(f"{address}/monitor")["drift"]
    print(f"{name}: accuracy {accuracies[name]:.1%}, features that moved: {list(drift[name]['features'])}")
stop(server)

# %% [markdown]
# ## Retrain
#
# Collect and label new roasts, train again, and replace the model.

# %%
X_recent, y_recent = tg.data.make_coffee_roasting(1000, seed=2)
train_and_save(X_recent + np.array([30, 0]), y_recent, OUT / "16_coffee_2.safetensors")
server, address = start_server(OUT / "16_coffee_2.safetensors")
accuracies["retrained"] = served_accuracy(address, X_misread, y_new)
drift["retrained"] = ask(f"{address}/monitor")["drift"]
print(f"retrained: accuracy {accuracies['retrained']:.1%}, drifted: {drift['retrained']['drifted']}")
stop(server)
tg.viz.plot_decision_boundary(tg.load(OUT / "16_coffee.safetensors"), X_misread, y_new).savefig(
    OUT / "16_drift.png"
)

# %% [markdown]
# The plot shows the old model's good region under the misread roasts.
#
# ## Your own photos

# %%
if PHOTO_MODEL is not None:
    from PIL import Image

    server, address = start_server(PHOTO_MODEL)
    answer = ask(f"{address}/predict", [tg.pretrained.preprocess(Image.open(PHOTO)).tolist()])
    print("The chance of each class:", tg.softmax(answer["predictions"][0]).round(2))
    stop(server)

# %% [markdown]
# ## Try it
#
# - How small a fault in the thermometer does the monitor notice?
# - To run the model without Python, export it: `tg.deploy.export_onnx(model, "coffee.onnx")`.
