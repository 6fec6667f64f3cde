"""What scikit-image and scikit-learn offer for each cue. Each takes pixels and gives labels."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage
from skimage import feature, filters, measure, morphology, segmentation
from sklearn.cluster import KMeans

from image_scores import Labels

Pixels = NDArray[np.uint8]
TEXTURES = 5


def to_grey(pixels: Pixels) -> NDArray[np.float32]:
    return np.asarray(np.atleast_3d(pixels)[..., :3].mean(2), np.float32)


def felzenszwalb(pixels: Pixels) -> Labels:
    return np.asarray(segmentation.felzenszwalb(pixels, scale=500, sigma=0.8, min_size=1000))


def watershed(pixels: Pixels) -> Labels:
    """Otsu's threshold, split at the peaks of the distance that are a typical radius apart."""
    grey = ndimage.gaussian_filter(to_grey(pixels), 1)
    cells = ndimage.binary_fill_holes(grey > filters.threshold_otsu(grey))
    cells = morphology.opening(cells, morphology.disk(1))
    areas = np.bincount(measure.label(cells).ravel())[1:]
    radius = np.sqrt(np.median(areas) / np.pi) if len(areas) else 1
    depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(cells), radius / 8)
    peaks = feature.peak_local_max(
        depth * cells, min_distance=max(1, round(0.8 * radius)), exclude_border=False
    )
    seeds = np.zeros(cells.shape, np.int32)
    seeds[tuple(peaks.T)] = 1 + np.arange(len(peaks))
    return np.asarray(segmentation.watershed(-depth, seeds, mask=cells))


def gabor_kmeans(pixels: Pixels) -> Labels:
    """Smoothed log energies of 24 Gabor filters, and k-means that is told there are TEXTURES."""
    grey = to_grey(pixels)
    spectrum = fft.fft2(grey - grey.mean())
    plane = np.add.outer(1j * fft.fftfreq(grey.shape[0]), fft.fftfreq(grey.shape[1]))
    plane = plane.astype(np.complex64)
    energies = []
    for frequency in (0.36, 0.22, 0.12, 0.06):
        for centre in frequency * np.exp(1j * np.pi * np.arange(6) / 6):
            window = np.exp(-0.5 * np.abs((plane - complex(centre)) / (0.3 * frequency)) ** 2)
            energy = ndimage.uniform_filter(np.abs(fft.ifft2(spectrum * window)), 4)[::4, ::4]
            energies.append(ndimage.gaussian_filter(np.log(energy + 0.03), 3))
    rows = np.stack(energies, -1).reshape(-1, len(energies))
    labels = KMeans(TEXTURES, n_init=3, random_state=0).fit_predict(rows / rows.std(0))
    tiles = labels.reshape(energies[0].shape)
    return np.asarray(tiles.repeat(4, 0).repeat(4, 1)[: grey.shape[0], : grey.shape[1]])
