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
    """Mix noise into clips of sound, so that a model trained on them can cope with noisy places.

    This is data augmentation: making new training examples by changing old ones in ways that leave their
    labels true. It helps most when the noise is like that which the model will meet, as lesson 11 shows.
    Each call draws fresh noise, and `tg.set_seed` makes that repeatable.

    Formula:
        result = clip + volume · noise

        The volume is chosen for each clip so that
        snr_db = 10 · log₁₀(mean(clip²) / mean((volume · noise)²))

    Args:
        clips: The sound, with values from −1 to 1: `(m, samples)` for `m` clips, or `(samples,)` for one.
        snr_db: The signal-to-noise ratio: how many decibels weaker than the clip the noise is. At 0 it is
            as loud as the clip, at 10 it has a tenth of the power, at 20 a hundredth, and below 0 it is the
            louder. Give one number, or an array with one for each clip.
        noise: A recording, of a crowd or a car say, from which each clip gets a random stretch. It starts
            over if it runs out. Default: `None`, for white noise, an even hiss.

    Returns:
        New float32 clips of the same shape. Their values may go beyond −1 and 1.

    Example:
        At 20 decibels, what is added has a hundredth of the clip's power, its mean square.

        >>> clips, y = tg.data.make_vowels(5)
        >>> added = tg.data.add_background_noise(clips, snr_db=20) - clips
        >>> round(float(np.mean(added**2) / np.mean(clips**2)), 3)
        0.01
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
    """Make clips of sound seem to have come down a bad telephone line.

    Add such copies to the training set, with the same labels, if the model will have to understand calls.
    Three things happen to each clip. Its peaks are flattened at half their greatest height. Only the tones
    from 300 to 3,400 Hz (vibrations a second) are kept. And it is cut into packets of 20 milliseconds, some
    of which are lost and become silence. Each call loses different ones, and `tg.set_seed` makes that
    repeatable.

    Args:
        clips: The sound, with values from −1 to 1: `(m, samples)` for `m` clips, or `(samples,)` for one.
        rate: How many samples the clips have in each second. Default: `8000`.
        lost: The chance that each packet is lost: at least 0, and below 1. Default: `0.1`.

    Returns:
        New float32 clips of the same shape.

    Example:
        About a quarter of the sound becomes silence.

        >>> clips, y = tg.data.make_vowels(100)
        >>> calls = tg.data.bad_phone_line(clips, lost=0.25)
        >>> calls.shape, bool(0.2 < np.mean(calls == 0) < 0.3)
        ((100, 2000), True)
    """
    X = _clips(clips)
    samples, peak = X.shape[-1], np.abs(X).max(-1, keepdims=True)
    pitch = np.fft.rfftfreq(samples, 1 / whole_number("rate", rate))
    in_band = (pitch >= PHONE_BAND[0]) & (pitch <= PHONE_BAND[1])
    heard = np.fft.irfft(np.fft.rfft(X.clip(-peak / 2, peak / 2)) * in_band, samples)
    packet = (np.arange(samples) / (PACKET * rate)).astype(int)
    arrived = generator().random((*X.shape[:-1], packet[-1] + 1)) >= number("lost", lost, below=1)
    return (heard * arrived[..., packet]).astype(np.float32)


def spectrogram(clips: Any, window: int = 128, hop: int = 128) -> Array:
    """Turn clips of sound into tables of how loud each pitch is at each moment.

    A raw sound wave is hard to learn from, because two recordings of one word have quite different samples.
    Their spectrograms look alike. Each clip is cut into short windows, and the Fourier transform, which
    splits a wave into pure tones, measures each pitch in each window. The result is ready for `nn.Conv1D`,
    with the pitches as its channels. Values run from 1 at a clip's loudest down to 0 at 60 decibels below,
    a thousandth of that strength, so the recording's volume does not matter.

    Formula:
        value = 1 + log₁₀(max(strength / greatest strength, 0.001)) / 3

    Shapes:
        From `(m, samples)`, for `m` clips, to `(m, moments, window // 2 + 1)`, where `moments` is
        `(samples - window) // hop + 1`. One clip, `(samples,)`, gives a result without the first axis.

    Args:
        clips: The sound, with values from −1 to 1.
        window: How many samples make one moment: at least 2, and at most a whole clip. A longer window
            tells pitches apart more finely, but blurs time. Default: `128`.
        hop: How many samples lie between the start of one window and that of the next. With fewer than
            `window`, they overlap. Default: `128`.

    Returns:
        An array of values from 0 to 1. For sound with `rate` samples a second, column `k` is the pitch of
        `k * rate / window` Hz, or vibrations a second.

    Example:
        A tone of 1,000 Hz, at 8,000 samples a second, is loudest in column 1000 · 128 / 8000 = 16.

        >>> tone = np.sin(2 * np.pi * 1000 * np.arange(8000) / 8000)
        >>> picture = tg.data.spectrogram(tone)
        >>> picture.shape, int(picture[0].argmax())
        ((62, 65), 16)
    """
    X = _clips(clips)
    if whole_number("window", window, minimum=2) > X.shape[-1]:
        raise ValueError(f"A window of {window} samples does not fit in clips of {X.shape[-1]}.")
    frames = np.lib.stride_tricks.sliding_window_view(X, window, -1)[..., :: whole_number("hop", hop), :]
    loudness = np.abs(np.fft.rfft(frames * np.hanning(window).astype(np.float32)))
    loudness /= np.maximum(loudness.max((-2, -1), keepdims=True), 1e-30)
    return np.maximum(1 + np.log10(np.maximum(loudness, 1e-3)) / 3, 0)  # rounding can dip below 0
