"""The install tree, its archive and the wheel, away from the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import syncline
from shell import BUILD, PHOTO, ROOT, build_and_run, new_environment, run

CONSUMER = """
cmake_minimum_required(VERSION 3.16)
project(app CXX)
find_package(syncline 0.1 REQUIRED)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE syncline::syncline)
"""
GROUP_A_PHOTO = f"""
import numpy, PIL.Image, syncline
assert "site-packages" in syncline.__file__
numpy.save("python.npy", syncline.group_image(PIL.Image.open("{PHOTO}")).labels)
try:
    syncline.group([[0, 1], [2, 0]])
    raise SystemExit("an asymmetric matrix was accepted")
except ValueError as error:
    assert "symmetric" in str(error)
"""
HAS_CUDA = (BUILD / "libsyncline_cuda.so").exists()


def read_run_path(file):
    match = re.search(
        r"Library r(?:un)?path: \[(.*)\]", run("readelf", "--dynamic", file, cwd=ROOT)
    )
    return match[1].split(":") if match else []


def check_binaries(folder, command, with_cuda):
    """They need nothing of the build, and the library finds the module beside it."""
    for file in [command, *folder.rglob("*.so")]:
        assert str(ROOT) not in run("readelf", "--dynamic", file, cwd=folder)
    assert len(list(folder.rglob("libsyncline_cuda.so"))) == with_cuda
    # Any library will do as the driver, for the module to be looked for.
    (folder / "libcuda.so.1").symlink_to(BUILD / "libinterrupter.so")
    log = run(command, "info", cwd=folder, LD_LIBRARY_PATH=folder, LD_DEBUG="files")
    assert ("libsyncline_cuda.so [0];  generating link map" in log) == with_cuda


def test_a_program_builds_against_the_moved_tree_without_nvcc(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first", cwd=tmp_path)
    tree = (tmp_path / "first").rename(tmp_path / "moved tree")
    folders = os.environ["PATH"].split(":")
    path = ":".join(folder for folder in folders if not shutil.which("nvcc", path=folder))
    build_and_run(CONSUMER, tmp_path / "app", f"-DCMAKE_PREFIX_PATH={tree}", PATH=path)
    assert str(tree) in run("ldd", "app/build/app", cwd=tmp_path)
    check_binaries(tree, tree / "bin" / "syncline", HAS_CUDA)


def test_the_archive_holds_the_same_tree(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    (archive,) = tmp_path.glob("syncline-*.tar.gz")
    run("tar", "--extract", "--file", archive, cwd=tmp_path)
    tree = tmp_path / archive.name.removesuffix(".tar.gz")
    build_and_run(CONSUMER, tmp_path / "app", f"-DCMAKE_PREFIX_PATH={tree}")
    check_binaries(tree, tree / "bin" / "syncline", HAS_CUDA)


def test_missing_libraries_are_named_by_their_packages(tmp_path):
    hidden = ["-DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON", "-DSYNCLINE_CUDA=OFF"]
    with pytest.raises(AssertionError, match="apt install libhwy-dev libzip-dev libvips-dev"):
        run("cmake", ROOT, *hidden, cwd=tmp_path, PKG_CONFIG_LIBDIR=tmp_path)


def test_pip_takes_the_repository(tmp_path):
    options = ["--dry-run", "--no-deps", "--ignore-installed"]
    log = run(sys.executable, "-m", "pip", "install", *options, f"git+file://{ROOT}", cwd=tmp_path)
    assert "Would install syncline-" in log


def test_run_paths_of_the_build_tree_have_no_empty_or_relative_entries():
    for file in [BUILD / "syncline", *BUILD.glob("*.so"), *BUILD.glob("python/syncline/*.so")]:
        for entry in read_run_path(file):
            assert entry.startswith(("/", "$ORIGIN")), file


@pytest.mark.skipif(not HAS_CUDA, reason="the build has no CUDA module")
def test_the_cuda_module_finds_its_libraries_without_the_loader_cache(tmp_path):
    loader = re.search(r"/\S+/ld-linux\S+", run("ldd", BUILD / "syncline", cwd=tmp_path))[0]
    module = BUILD / "libsyncline_cuda.so"
    listing = run(loader, "--inhibit-cache", module, cwd=tmp_path, LD_TRACE_LOADED_OBJECTS=1)
    assert re.search(r"libcublas\.so\S* => /", listing)
    assert re.search(r"libcusolver\.so\S* => /", listing)
    assert not any("stubs" in entry for entry in read_run_path(module))


def install_and_group_a_photo(wheel, directory):
    """Returns the directory of the installed package."""
    path = new_environment(directory)
    run("pip", "install", "--no-compile", "pillow", wheel, cwd=directory, PATH=path)

    # The distribution's own libstdc++ stands for conda's: it is older than GCC 16's.
    old_runtime = min(Path("/usr/lib").glob(f"{os.uname().machine}-*/libstdc++.so.6.0.??"))
    run("python", "-c", GROUP_A_PHOTO, cwd=directory, PATH=path, LD_PRELOAD=old_runtime)
    line = run("syncline", "group", PHOTO, "-o", "command.npy", "--json", cwd=directory, PATH=path)
    labels = np.load(directory / "python.npy")
    assert labels.max() == json.loads(line)["groups"] > 3
    assert np.array_equal(labels, np.load(directory / "command.npy"))
    assert subprocess.run([directory / "venv/bin/python", "-m", "syncline", "-x"]).returncode == 2

    (package,) = directory.glob("venv/lib/*/site-packages/syncline")
    assert {"py.typed", "_core.pyi"} <= {file.name for file in package.iterdir()}
    return package


def test_a_source_install_without_cuda_groups_a_photo(tmp_path):
    options = ["--no-deps", "-Ccmake.define.SYNCLINE_CUDA=OFF"]
    run(sys.executable, "-m", "pip", "wheel", *options, ROOT, cwd=tmp_path)
    package = install_and_group_a_photo(*tmp_path.glob("syncline-*.whl"), tmp_path)
    check_binaries(package, package / "syncline", with_cuda=False)


@pytest.fixture(scope="module")
def wheel_package(tmp_path_factory):
    """The installed package of `./dev wheel`, for the GPU architecture that the cache has."""
    directory = tmp_path_factory.mktemp("wheel")
    run(ROOT / "dev", "wheel", "--output", directory, cwd=directory, CUDAARCHS=75)
    (wheel,) = directory.glob("syncline-*-manylinux_*.whl")
    return install_and_group_a_photo(wheel, directory)


def test_the_wheel_needs_only_the_base_system(wheel_package):
    listing = run("ldd", "syncline", *wheel_package.glob("_core*.so"), cwd=wheel_package)
    for name, file in re.findall(r"(\S+) => (\S+)", listing):
        is_bundled = Path(file).is_relative_to(wheel_package.parent)
        assert is_bundled or re.match(r"lib(c|dl|m|pthread|resolv|z|gcc_s|stdc\+\+)\.so", name)
    check_binaries(wheel_package, wheel_package / "syncline", HAS_CUDA)
    if HAS_CUDA:
        first_entry = read_run_path(wheel_package / "libsyncline_cuda.so")[0]
        assert first_entry.startswith("$ORIGIN/../nvidia/")


def test_the_wheel_ships_third_party_notices(wheel_package):
    (notices,) = wheel_package.parent.glob("syncline-*.dist-info/licenses/third_party")
    expected = {"README.md", "LGPL-3.txt", "libopenblas-openmp-dev.txt", "nanobind.txt"}
    assert expected <= {file.name for file in notices.iterdir()}


def test_the_wheel_works_after_importing_torch(wheel_package, tmp_path):
    script = f"import torch; torch.ones(999, 999).sum()\n{GROUP_A_PHOTO}"
    run(sys.executable, "-c", script, cwd=tmp_path, PYTHONPATH=wheel_package.parent)
    assert np.load(tmp_path / "python.npy").max() > 3


@pytest.mark.parametrize("extension", ["png", "jpg", "tif", "webp"])
def test_the_wheel_decodes_and_encodes_each_image_format(wheel_package, extension, tmp_path):
    """It has another build of libvips than the other tests."""
    photo = tmp_path / f"photo.{extension}"
    Image.open(PHOTO).reduce(4).save(photo)
    outputs = ["-o", "labels.tif", "--overlay", f"overlay.{extension}"]
    run(wheel_package / "syncline", "group", photo, *outputs, cwd=tmp_path)
    expected = syncline.group_image(Image.open(photo)).labels
    assert np.array_equal(Image.open(tmp_path / "labels.tif"), expected)
    assert Image.open(tmp_path / f"overlay.{extension}").size == Image.open(photo).size
