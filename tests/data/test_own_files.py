"""Photos and recordings, as people really have them."""

import contextlib
import unicodedata
import wave

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from tinygrad_edu import MistakeWarning, data


def save(image, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)


def test_every_kind_of_image_gives_the_same_pixels(tmp_path):
    grey = np.repeat([[0, 255]], [24, 24], axis=1).repeat(48, 0).astype(np.uint8)  # black on the left
    image, rotation = Image.fromarray(grey), Image.Exif()
    rotation[0x0112] = 6
    see_through = Image.fromarray(np.stack([0 * grey] * 3 + [255 - grey], -1))
    folder = tmp_path / "猫"
    save(image.convert("RGB"), folder / "plain.png")
    save(image.resize((96, 96), 0), folder / "LARGE.JPG", quality=95)
    save(image.rotate(90), folder / "phone.jpeg", exif=rotation, quality=95)
    save(image.convert("P"), folder / "palette.gif")
    save(image.convert("1"), folder / "bits.bmp")
    save(image.convert("CMYK"), folder / "print.jpg", quality=95)
    save(see_through, folder / "transparent.png")
    save(see_through.convert("LA"), folder / "nested/照片.png")
    save(Image.fromarray(grey.astype(np.uint16) * 257), folder / "deep.png")
    save(Image.fromarray(np.pad(grey, [(9, 9), (0, 0)], "edge")), folder / "tall.tiff")
    for stray in (
        "猫/.DS_Store",
        "猫/._plain.png",
        "猫/notes.txt",
        "Thumbs.db",
        ".ipynb_checkpoints/a.png",
        "__MACOSX/a.png",
    ):
        (tmp_path / stray).parent.mkdir(exist_ok=True)
        (tmp_path / stray).write_text("junk")
    X, y, names = data.load_image_folder(tmp_path, 48)
    assert (X.shape, X.dtype, y.tolist(), names) == ((10, 48, 48, 3), np.float32, [0] * 10, ["猫"])
    assert_allclose(X, np.broadcast_to(grey[..., None] / 255, X.shape), atol=0.1)


def test_sixteen_bits_are_scaled_not_clipped(tmp_path):
    save(Image.fromarray(np.full((4, 4), 2**15, np.uint16)), tmp_path / "a/grey.png")
    assert_allclose(data.load_image_folder(tmp_path, 4)[0], 0.5, atol=0.01)


def test_class_numbers_agree_between_folders(tmp_path):
    save(Image.new("RGB", (4, 4)), tmp_path / unicodedata.normalize("NFD", "café") / "a.png")
    assert data.load_image_folder(tmp_path, class_names=["bar", "café"])[1].tolist() == [1]
    with pytest.raises(ValueError, match="not among class_names"):
        data.load_image_folder(tmp_path, class_names=["bar"])


def test_bad_folders(tmp_path, rng):
    with pytest.raises(FileNotFoundError, match="no folder"):
        data.load_image_folder(tmp_path / "absent")
    save(Image.fromarray(rng.integers(255, size=(64, 64), dtype=np.uint8)), file := tmp_path / "a/cut.jpg")
    with pytest.raises(ValueError, match="folder of its own"):
        data.load_image_folder(tmp_path / "a")
    with pytest.raises(ValueError, match="over the limit"):
        data.load_image_folder(tmp_path, 100_000)
    file.write_bytes(file.read_bytes()[:1000])
    with pytest.raises(ValueError, match=r"cut\.jpg"):
        data.load_image_folder(tmp_path)


def tone(pitch, rate=8000):
    return 0.5 * np.sin(2 * np.pi * pitch * np.arange(rate) / rate)


@pytest.mark.parametrize(
    ("width", "channels", "rate"), [(1, 1, 8000), (2, 1, 8000), (2, 2, 44100), (3, 2, 48000), (4, 1, 4000)]
)
def test_every_kind_of_recording_gives_the_same_clip(tmp_path, width, channels, rate):
    samples = np.rint(tone(440, rate) * 2 ** (8 * width - 1)).astype("<i4").repeat(channels) + 128 * (
        width == 1
    )
    (tmp_path / "la").mkdir()
    with wave.open(str(tmp_path / "la/one.WAV"), "wb") as file:
        file.setparams((channels, width, rate, 0, "NONE", ""))
        file.writeframes(samples.astype("<i4").view(np.uint8).reshape(-1, 4)[:, :width].tobytes())
    assert_allclose(
        data.load_sound_folder(tmp_path, seconds=1.5)[0][0], np.pad(tone(440), (0, 4000)), atol=0.005
    )
    (tmp_path / "la/two.wav").write_text("not sound")
    with pytest.raises(ValueError, match=r"two\.wav"):
        data.load_sound_folder(tmp_path)


@pytest.mark.parametrize("noise", [None, tone(50)[:333]])
def test_noise_is_mixed_in_at_the_ratio_asked(noise):
    clips = np.stack([tone(440), tone(880) / 10])
    added = data.add_background_noise(clips, [0, 20], noise) - clips
    assert_allclose(10 * np.log10(np.sum(clips**2, 1) / np.sum(added**2, 1)), [0, 20], atol=0.01)


def test_a_phone_line_drops_low_notes_and_packets():
    heard = np.abs(np.fft.rfft(data.bad_phone_line(tone(100) + tone(1000), lost=0)))
    assert heard[100] < 1e-4 * heard[1000]
    silent = ~data.bad_phone_line(np.tile(tone(1000), (40, 1)), lost=0.3).reshape(-1, 160).any(1)
    assert silent.mean() == pytest.approx(0.3, abs=0.03)


def test_the_spectrogram_is_pytorchs(rng):
    torch = pytest.importorskip("torch")
    clip = rng.normal(size=1000)
    window = torch.hann_window(64, periodic=False, dtype=torch.float64)
    loudness = (
        torch.stft(torch.tensor(clip), 64, 32, window=window, center=False, return_complex=True)
        .abs()
        .T.numpy()
    )
    assert_allclose(
        60 * (data.spectrogram(clip, 64, 32) - 1),
        (20 * np.log10(loudness / loudness.max())).clip(-60),
        atol=0.01,
    )


def test_characters_are_seeded_and_carry_their_labels():
    X, y = data.make_characters(200, "-|", size=12)
    assert_array_equal(X, data.make_characters(200, "-|", size=12)[0])
    assert_array_equal(X.any(2).sum((1, 2)) > X.any(1).sum((1, 2)), y)
    with pytest.raises(ValueError, match="None of the fonts can draw '猫'"):
        data.make_characters(2, "a猫")


RAMP = np.linspace(0, 1, 16).reshape(4, 4)


@pytest.mark.parametrize(
    "values", [RAMP.astype(np.float32), (255 * RAMP).astype(np.float32), (65535 * RAMP).astype(np.int32)]
)
def test_floats_and_32_bits_keep_their_shades(tmp_path, values):
    save(Image.fromarray(values), tmp_path / "a/scan.tiff")
    save(Image.fromarray(0 * values), tmp_path / "b/black.tiff")
    assert_allclose(data.load_image_folder(tmp_path, 4)[0][..., 0], [RAMP, 0 * RAMP], atol=0.003)


@pytest.mark.parametrize(
    "values",
    [
        *((scale * RAMP).astype(np.float32) for scale in (-1, 1.5, 5, 4000, np.nan)),
        *((scale * RAMP).astype(np.int32) for scale in (255, 2**30, -1000)),
        (4095 * RAMP).astype(np.uint16),
    ],
)
def test_a_range_that_would_be_lost_is_pointed_out(tmp_path, values):
    save(Image.fromarray(values), tmp_path / "a/scan.tiff")
    with pytest.warns(MistakeWarning, match=r"scan\.tiff holds values from"):
        data.load_image_folder(tmp_path, 4)


@pytest.mark.parametrize(
    ("folders", "meant"),
    [
        ("train/cat train/dog test/cat test/dog", "train"),
        ("seg_train/cat Testing", "seg_train"),
        ("pets/cat pets/dog", "pets"),
        ("train/steam train/diesel car/old car/new", None),
        ("valid invalid", None),
        ("cat/train cat/test dog/train dog/test", None),
    ],
)
def test_the_folder_above_the_classes_is_pointed_out(tmp_path, folders, meant):
    for folder in folders.split():
        save(Image.new("RGB", (4, 4)), tmp_path / folder / "a.png")
    with pytest.warns(MistakeWarning, match=f"such as .*{meant}'") if meant else contextlib.nullcontext():
        names = data.load_image_folder(tmp_path, 4)[2]
    assert len(data.load_image_folder(tmp_path, 4, class_names=names)[1]) == len(folders.split())


@pytest.mark.parametrize(
    ("name", "options", "tolerance"),
    [
        ("a.wav", {"format": "WAVEX", "subtype": "PCM_24"}, 1e-4),
        ("a.wav", {"subtype": "FLOAT"}, 1e-4),
        ("a.wav", {"format": "WAVEX", "subtype": "DOUBLE"}, 1e-4),
        ("a.wav", {"subtype": "ULAW"}, 0.02),
        ("音.flac", {}, 1e-4),
        ("a.aiff", {}, 1e-4),
        ("a.ogg", {}, 0.05),
        ("a.MP3", {}, 0.05),
    ],
)
def test_every_format_gives_the_same_clip(tmp_path, name, options, tolerance):
    (tmp_path / "la").mkdir()
    soundfile.write(tmp_path / "la" / name, np.column_stack([tone(440, 16000)] * 2), 16000, **options)
    assert_allclose(data.load_sound_folder(tmp_path)[0][0, 400:-400], tone(440)[400:-400], atol=tolerance)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[:40] + bytes(4) + content[44:], "holds no sound"),
        (lambda content: content[:44], "holds no sound"),
        (lambda content: content[:24] + (2**30).to_bytes(4, "little") + content[28:], "over the limit"),
        (lambda content: b"", ""),
    ],
)
def test_a_broken_recording_is_named_and_never_silence(tmp_path, damage, cause):
    (tmp_path / "la").mkdir()
    soundfile.write(file := tmp_path / "la/cut.wav", tone(440), 8000)
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(ValueError, match=rf"cut\.wav: .*{cause}"):
        data.load_sound_folder(tmp_path)


def test_no_recording_is_skipped_in_silence_or_read_twice(tmp_path):
    (folder := tmp_path / "la").mkdir()
    (folder / "memo.m4a").write_text("sound")
    with pytest.raises(ValueError, match=r"memo\.m4a cannot be read"):
        data.load_sound_folder(tmp_path)
    for name in "one.wav", "one.flac", "two.flac":
        soundfile.write(folder / name, tone(440), 8000)
    with pytest.warns(MistakeWarning, match=r"memo\.m4a cannot be read"):
        assert len(data.load_sound_folder(tmp_path)[1]) == 2
    soundfile.write(folder / "memo.wav", tone(440), 8000)
    assert len(data.load_sound_folder(tmp_path)[1]) == 3
    soundfile.write(folder / "memo.wav", 32768 * tone(440), 8000, "FLOAT")
    with pytest.warns(MistakeWarning, match=r"memo\.wav reaches"):
        data.load_sound_folder(tmp_path)


def test_a_recording_whose_sound_is_all_cut_off_is_pointed_out(tmp_path):
    (tmp_path / "la").mkdir()
    soundfile.write(tmp_path / "la/late.wav", np.pad(tone(440), (12_000, 0)), 8000)
    with pytest.warns(MistakeWarning, match="silent for its first 1 s"):
        data.load_sound_folder(tmp_path)
    assert data.load_sound_folder(tmp_path, seconds=2)[0].any()


def test_a_spectrogram_runs_from_exactly_0_to_1():
    picture = data.spectrogram(data.make_vowels(3)[0])
    assert (picture.min(), picture.max()) == (0, 1)
