"""Sound: spoiling recordings on purpose, and turning them into pictures to train on.

Clips are arrays `(m, samples)`, or one clip `(samples,)`, with values from -1 to 1.
"""

from typing import Any

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import number, whole_number
from tinygrad_edu.support.random import generator
from tinygrad_edu.support.tables import as_numbers

PHONE_BAND = (300, 3400)  # Hz
PACKET = 0.02  # seconds


def _clips(clips: Any, name: str = "clips") -> Array:
    array = as_numbers(clips, name).astype(np.float32)
    if array.ndim > 2:
        raise ValueError(
            f"{name} must be (m, samples) or (samples,), not {array.shape}. Mix stereo with .mean(-1)."
        )
    return array


def add_background_noise(clips: Any, snr_db: Any, noise: Any = None) -> Array:
    """Mix in noise that is `snr_db` decibels weaker than each clip; `snr_db` may differ from clip to clip.

    `noise` is a recording, of a crowd or a car say, from which each clip gets a random stretch. Without
    one it is white noise. At 0 dB, the noise is as loud as the clip.
    """
    X, rng = _clips(clips), generator()
    if noise is None:
        stretches = rng.standard_normal(X.shape)
    else:
        recording = _clips(noise, "noise").ravel()
        if not recording.any():
            raise ValueError("The noise is silent, so no volume would reach that ratio.")
        stretches = recording.take(
            rng.integers(len(recording), size=(*X.shape[:-1], 1)) + np.arange(X.shape[-1]), mode="wrap"
        )
    if np.ndim(snr_db) and np.shape(snr_db) != X.shape[:-1]:
        raise ValueError(f"snr_db must be one number, or one for each clip, not shape {np.shape(snr_db)}.")
    wanted = np.mean(X**2, -1) / 10 ** (np.asarray(snr_db) / 10)
    volume = np.sqrt(wanted / np.maximum(np.mean(stretches**2, -1), 1e-30))
    return (X + volume[..., None] * stretches).astype(np.float32)


def bad_phone_line(clips: Any, rate: int = 8000, lost: float = 0.1) -> Array:
    """Keep only 300 to 3,400 Hz, flatten the peaks, and lose the share `lost` of the 20 ms packets."""
    X = _clips(clips)
    samples, peak = X.shape[-1], np.abs(X).max(-1, keepdims=True)
    pitch = np.fft.rfftfreq(samples, 1 / whole_number("rate", rate))
    in_band = (pitch >= PHONE_BAND[0]) & (pitch <= PHONE_BAND[1])
    heard = np.fft.irfft(np.fft.rfft(X.clip(-peak / 2, peak / 2)) * in_band, samples)
    packet = (np.arange(samples) / (PACKET * rate)).astype(int)
    arrived = generator().random((*X.shape[:-1], packet[-1] + 1)) >= number("lost", lost, below=1)
    return (heard * arrived[..., packet]).astype(np.float32)


def spectrogram(clips: Any, window: int = 128, hop: int = 128) -> Array:
    """How loud each pitch is at each moment: `(m, moments, window // 2 + 1)`, ready for `Conv1D`.

    Values run from 1 at a clip's loudest down to 0 at 60 dB below, so the recording's volume does not matter.

    >>> tone = np.sin(2 * np.pi * 1000 * np.arange(8000) / 8000)
    >>> int(spectrogram(tone)[0].argmax()) * 8000 / 128
    1000.0
    """
    X = _clips(clips)
    if whole_number("window", window, minimum=2) > X.shape[-1]:
        raise ValueError(f"A window of {window} samples does not fit in clips of {X.shape[-1]}.")
    frames = np.lib.stride_tricks.sliding_window_view(X, window, -1)[..., :: whole_number("hop", hop), :]
    loudness = np.abs(np.fft.rfft(frames * np.hanning(window).astype(np.float32)))
    loudness /= np.maximum(loudness.max((-2, -1), keepdims=True), 1e-30)
    return 1 + np.log10(np.maximum(loudness, 1e-3)) / 3
