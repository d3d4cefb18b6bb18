"""Reading recordings as people really have them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tinygrad_edu.data.folders import labelled_files, room_for
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import number, warn, whole_number
from tinygrad_edu.support.files import PathLike
from tinygrad_edu.support.packages import require

SUFFIXES = {".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".aifc", ".au", ".caf", ".w64"}
UNREADABLE = {".m4a", ".aac", ".mp4", ".wma", ".amr", ".3gp", ".webm"}
HIGHEST_RATE = 1_000_000  # samples a second; recordings of bats reach half of it


def load_sound_folder(
    path: PathLike, seconds: float = 1.0, rate: int = 8000, *, class_names: Sequence[str] | None = None
) -> tuple[Array, Array, list[str]]:
    """Read your own recordings, from a folder that holds a folder of them for each class.

    Put the recordings of "yes" in `words/yes` and those of "no" in `words/no`, say, and load `"words"`. The
    folders' names become the classes. The files may be WAV, FLAC, MP3, Ogg or AIFF. Each is mixed to mono,
    a single channel, and brought to the same rate and length, so that they fit in one array for
    `spectrogram`. A file with a WAV file of the same name beside it is taken to be the same recording, and
    is left out. So are recordings of a kind that cannot be read, such as M4A, with a warning.

    Args:
        path: The folder that holds the classes' folders.
        seconds: How much to keep from the start of each recording, at least 0.01. A shorter one is padded
            with silence. Default: `1.0`.
        rate: How many samples, or measurements of the sound wave, to have in each second. Tones above half
            this frequency are lost. Default: `8000`, as on a telephone, which is enough for speech.
        class_names: The classes, in the order in which to number them. For a test folder, pass the training
            folder's, so that the numbers agree even if a class is missing. Default: `None`, the folders'
            names in sorted order.

    Returns:
        `(clips, y, class_names)`. `clips` is `(m, samples)`, for `m` recordings of `seconds * rate` samples,
        on a scale from −1 to 1. `y` is `(m,)`, and holds each one's class as its position in the list
        `class_names`. They come one class after another, so shuffle before you split.

    Raises:
        FileNotFoundError: If there is no such folder.
        ValueError: If it has no folders of recordings, a folder is not among `class_names`, a recording is
            damaged, or `clips` would take more than 8 GB.

    Example:
        >>> import pathlib, tempfile, soundfile
        >>> time = np.arange(44_100) / 44_100  # one second, at the rate of a CD
        >>> with tempfile.TemporaryDirectory() as tones:
        ...     for name, pitch in [("low", 220), ("high", 880)]:
        ...         pathlib.Path(tones, name).mkdir()
        ...         soundfile.write(f"{tones}/{name}/1.wav", np.sin(2 * np.pi * pitch * time) / 2, 44_100)
        ...     clips, y, class_names = tg.data.load_sound_folder(tones, seconds=0.5)
        >>> clips.shape, y, class_names
        ((2, 4000), array([0, 1]), ['high', 'low'])
    """
    files, y, names = labelled_files(path, SUFFIXES, UNREADABLE, class_names, converted_to=".wav")
    X = room_for(len(files), (round(number("seconds", seconds, low=0.01) * whole_number("rate", rate)),))
    for row, file in zip(X, files, strict=True):
        clip = _resampled(*_read(file, seconds), rate)[: len(row)]
        row[: len(clip)] = clip
    return X, y, names


def _read(file: Path, seconds: float) -> tuple[Array, int]:
    """The start of a recording, in mono, and its own rate."""
    require("soundfile")
    import soundfile

    try:
        with soundfile.SoundFile(file) as sound:
            if (rate := sound.samplerate) > HIGHEST_RATE:
                raise ValueError(f"it claims {rate:,} samples a second, over the limit of {HIGHEST_RATE:,}")
            frames = sound.frames
            clip = sound.read(max(round(seconds * rate), 1), always_2d=True).mean(1)
        if not len(clip):
            raise ValueError("its header says that it holds no sound, as happens when recording is cut off")
        if not np.isfinite(clip).all():
            raise ValueError("it holds NaN or infinity")
    except (soundfile.SoundFileError, ValueError) as error:
        cause = error if isinstance(error, ValueError) else "it is damaged, or is not what its name says"
        raise ValueError(
            f"Cannot read the recording {file}: {cause}. Save it again as WAV or FLAC, or remove it."
        ) from None
    if not clip.any() and frames > len(clip):
        warn(
            f"The recording {file} is silent for its first {seconds:g} s, which is all that is read. Give a "
            "larger seconds=, or cut the silence off its start."
        )
    if (peak := np.abs(clip).max()) > 10:
        warn(
            f"The recording {file} reaches {peak:g}, but sound runs from -1 to 1. It was probably saved as "
            "floats without being scaled. Divide it by its full scale, such as 32,768, and save it again."
        )
    return clip, rate


def _resampled(clip: Array, own_rate: int, rate: int) -> Array:
    length = max(round(len(clip) * rate / own_rate), 1)
    return clip if own_rate == rate else np.fft.irfft(np.fft.rfft(clip), length) * length / len(clip)
