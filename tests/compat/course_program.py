"""A program in a course notebook's style, which runs on today's Keras too."""

import numpy as np


def run(keras):
    rng = np.random.default_rng(0)
    X = rng.uniform([150, 11], [285, 16], (64, 2))
    y = (X[:, :1] > 200).astype(np.uint8)
    scaling = keras.layers.Normalization(axis=-1)
    scaling.adapt(X)
    Xn = scaling(X)
    model = keras.Sequential(
        [
            keras.Input(shape=(2,)),
            keras.layers.Dense(
                3, activation="sigmoid", kernel_regularizer=keras.regularizers.l2(0.01), name="layer1"
            ),
            keras.layers.LeakyReLU(),
            keras.layers.Dense(1, activation="sigmoid", name="layer2"),
        ]
    )
    model.get_layer("layer1").set_weights([np.array([[1, -1, 0], [0, 1, 2]]), np.array([0, 0, 1])])
    model.get_layer("layer2").set_weights([np.array([[1], [-1], [0]]), np.array([0])])
    model.compile(loss=keras.losses.BinaryCrossentropy(), optimizer=keras.optimizers.Adam(0.01))
    history = model.fit(Xn, y, epochs=5, shuffle=False, verbose=0)
    return [history.history["loss"], *model.get_weights(), model.predict(Xn, verbose=0)]
