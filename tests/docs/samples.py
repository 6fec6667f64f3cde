"""The files that the commands in the docs name."""

import numpy as np
from PIL import Image
from scipy import io, sparse

from shell import PHOTO, ROOT


def discs():
    y, x = np.mgrid[:96, :96]
    inside = (y % 32 - 16) ** 2 + (x % 32 - 16) ** 2 < 100
    return inside * (1 + 3 * (y // 32) + x // 32)


def write_images(folder):
    random = np.random.default_rng(0)
    photo = Image.open(PHOTO).convert("RGB").reduce(4)
    regions = Image.fromarray((np.asarray(photo.convert("L")) // 100).astype(np.uint8))
    cells = Image.fromarray((150 * (discs() > 0) + random.integers(30, size=(96, 96))).astype("B"))
    masks = Image.fromarray(discs().astype(np.uint8))
    for image, names in (
        (photo, "photo.jpg a.jpg b.jpg c.jpg photos/p.jpg frames/0.png frames/1.png"),
        (photo, "bsds/val/images/p.png textures/images/p.png"),
        (regions, "truth/p.png labels/p.png bsds/val/labels/p.png textures/labels/p.png"),
        (cells, "new.tif nuclei/n.png nuclei/images/n.png"),
        (masks, "masks/n.png nuclei/labels/n.png"),
    ):
        for name in names.split():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            image.save(folder / name)


def write_arrays(folder):
    random = np.random.default_rng(0)
    y = np.arange(60) % 6
    x = random.normal(size=(6, 8))[y] + 0.1 * random.normal(size=(60, 8))
    f = np.where(y[:, None] == y, 1, -1)
    (folder / "matrices").mkdir()
    for array, names in ((x, "tokens x new"), (y, "y labels0"), (f, "f f1 matrices/f")):
        for name in names.split():
            np.save(folder / name, array)
    (folder / "matrices/best_known.csv").write_text("file,best_known_support\nf.npy,270\n")
    io.mmwrite(folder / "graph.mtx", sparse.coo_array(f.clip(0)))
    (folder / "tables").mkdir()
    np.save(folder / "tables/kin40k.npy", random.normal(size=(400, 9)))
    turn = np.arange(40) * np.pi / 20
    np.savetxt(folder / "edges.csv", np.c_[np.cos(turn), np.sin(turn), turn + np.pi / 2])


def write_samples(folder):
    write_images(folder)
    write_arrays(folder)
    for name in ("dev", "build", "examples"):
        (folder / name).symlink_to(ROOT / name)


def write_tiny_transformer(folder):
    """With random weights, so that nothing is downloaded."""
    from transformers import Dinov2Config, Dinov2Model

    config = Dinov2Config(hidden_size=16, num_hidden_layers=1, num_attention_heads=1)
    Dinov2Model(config).save_pretrained(folder)
