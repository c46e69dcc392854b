"""Each way to install gives a program that runs a blob outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BLOB = ROOT / "traces/tiny-cnn.4000.blob"
CARRIED = ["libfmt", "libsystemc", "libyaml-cpp"]
OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check"]


@pytest.fixture
def call(tmp_path):
    """Runs a command outside the checkout, with no variable that leads back to it."""
    inherited = {
        key: value for key, value in os.environ.items() if not re.match("VPU_SIM|PYTHONPATH|GIT_", key)
    }

    def run(*command, cwd=tmp_path, **variables):
        done = subprocess.run(
            command, cwd=cwd, env=inherited | variables, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def build(vpu_sim_binary):
    return vpu_sim_binary.parent


@pytest.fixture
def device_us(vpu_sim):
    return json.loads(vpu_sim("run", BLOB, "--json", "-").stdout)["latency_us"]["device"]


@pytest.fixture
def source(call, tmp_path):
    """A repository of the checkout's files as they are now."""
    copy = tmp_path / "source"
    listed = call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    call("git", "init", cwd=copy)
    call("git", "add", ".", cwd=copy)
    call(
        "git", "-c", "user.name=test", "-c", "user.email=", "commit", "--no-gpg-sign", "-m", "Copy", cwd=copy
    )
    return copy


@pytest.fixture
def like_the_build(build, tmp_path):
    """With the same compiler, flags and relative paths, pip's build finds its objects in ccache."""
    cache = dict(re.findall(r"^(\w+):\w+=(.*)$", (build / "CMakeCache.txt").read_text(), re.MULTILINE))
    names = ["CMAKE_CXX_COMPILER", "CMAKE_CXX_COMPILER_LAUNCHER", "VPU_SIM_WERROR"]
    return {
        "SKBUILD_CMAKE_ARGS": ";".join(f"-D{name}={cache[name]}" for name in names if name in cache),
        "SKBUILD_BUILD_DIR": "build",
        "CCACHE_BASEDIR": str(tmp_path),
        "CCACHE_SLOPPINESS": "pch_defines,time_macros",
        "TMPDIR": str(tmp_path),
    }


@pytest.fixture
def python(call, tmp_path):
    """A new environment, which borrows pip, the build backend and NumPy."""
    call(sys.executable, "-m", "venv", "--without-pip", "env")
    (site,) = tmp_path.glob("env/lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return tmp_path / "env/bin/python"


def device_us_of(call, program, blob=BLOB):
    return json.loads(call(program, "run", blob, "--json", "-"))["latency_us"]["device"]


def device_us_in(call, python, **variables):
    script = f"import vpu_sim; print(vpu_sim.run({str(BLOB)!r}).latency_us.device)"
    return float(call(python, "-c", script, **variables))


def libraries_of(call, program):
    return dict(re.findall(r"(\S+) => (\S+)", call("ldd", program)))


def check_self_contained(call, program):
    libraries = libraries_of(call, program)
    outside = {
        name.split(".")[0]
        for name, path in libraries.items()
        if not Path(path).is_relative_to(program.parent)
    }
    assert outside == {"libc", "libm", "libstdc++", "libgcc_s"}


def check_virtual_npu(call, python, tmp_path):
    """Through the installed pytest plugin, with a model for Intel's compiler."""
    shutil.copy(ROOT / "tests/device/applications.py", tmp_path)
    (tmp_path / "test_app.py").write_text(
        "import openvino, pytest, applications\n"
        "@pytest.mark.virtual_npu(within_ms=1)\n"
        "def test_it(): openvino.compile_model(applications.convolution(), 'NPU')()"
    )
    assert "1 passed" in call(python, "-m", "pytest", "test_app.py")


def test_wheel(call, source, like_the_build, python, device_us, tmp_path):
    call(python, "-m", "pip", "wheel", *OFFLINE, source, **like_the_build)
    shutil.rmtree(source)
    (wheel,) = tmp_path.glob("vpu_sim-*-py3-none-linux_*.whl")
    with zipfile.ZipFile(wheel) as archive:
        others = [
            name for name in archive.namelist() if not re.search(r"\.dist-info/|^vpu_sim/[\w/]+\.py$", name)
        ]
    stems = {re.split(r"[.]so|-\d", Path(name).name)[0] for name in others}
    assert stems == {"py.typed", "vpu-sim", "bridge.exe", "libze_loader", *CARRIED}

    call(python, "-m", "pip", "install", *OFFLINE, "--target", "target", wheel)
    assert device_us_in(call, python, PYTHONPATH="target") == device_us
    check_self_contained(call, tmp_path / "target/bin/vpu-sim")

    call(python, "-m", "pip", "install", *OFFLINE, wheel)
    assert device_us_of(call, python.with_name("vpu-sim")) == device_us
    assert device_us_in(call, python) == device_us
    assert call(python.with_name("vpu-sim"), "--version").split()[1] == wheel.name.split("-")[1]
    check_self_contained(call, python.with_name("vpu-sim"))
    check_virtual_npu(call, python, tmp_path)


@pytest.mark.slow
def test_git_url(call, source, like_the_build, python, device_us, tmp_path):
    call(python, "-m", "pip", "install", *OFFLINE, f"git+{source.as_uri()}", **like_the_build)
    shutil.rmtree(source)
    assert device_us_of(call, python.with_name("vpu-sim")) == device_us
    assert device_us_in(call, python) == device_us
    check_virtual_npu(call, python, tmp_path)

    # A root folder with nothing else but the C and C++ runtimes.
    root = tmp_path / "root"
    shutil.copytree(python.parents[1], root, symlinks=True)
    runtimes = [
        path for path in libraries_of(call, root / "bin/vpu-sim").values() if not path.startswith(str(root))
    ]
    (root / "lib64").unlink(missing_ok=True)
    call("cp", "--parents", "--dereference", *runtimes, "/lib64/ld-linux-x86-64.so.2", root)
    shutil.copy(BLOB, root)
    (root / "proc").mkdir()
    script = f"mount --rbind /proc root/proc && chroot root /bin/vpu-sim run /{BLOB.name} --json -"
    report = call("unshare", "--map-root-user", "--mount", "sh", "-c", script)
    assert json.loads(report)["latency_us"]["device"] == device_us


def test_deb(call, build, device_us, tmp_path):
    call("cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path)
    (deb,) = tmp_path.glob("vpu-sim_*.deb")
    call("dpkg-deb", "--extract", deb, "root")
    usr = tmp_path / "root/usr"
    assert device_us_of(call, usr / "bin/vpu-sim", usr / "share/vpu-sim/traces" / BLOB.name) == device_us
    assert "tiny-cnn" in call(usr / "bin/vpu-sim", "kpi", usr / "share/vpu-sim/configs/kpi.yaml")

    assert "'NPU'" in call(
        usr / "bin/vpu-sim",
        "exec",
        sys.executable,
        "-c",
        "import openvino; print(openvino.Core().available_devices)",
    )

    depends = call("dpkg-deb", "--field", deb, "Depends")
    assert all(library in depends for library in ["libsystemc", "libfmt", "libyaml-cpp", "libstdc++"])
    assert "-dev" not in depends


@pytest.mark.parametrize(
    ("example", "ever_slower"), [("platform", ["0", "12", "15"]), ("own_dpu", ["32", "8", "2"])]
)
def test_example_against_the_installed_library(call, build, tmp_path, example, ever_slower):
    call("cmake", "--install", build, "--prefix", "installed")
    prefix = (tmp_path / "installed").rename(tmp_path / "moved")
    assert not [file for file in prefix.rglob("*.cmake") if str(ROOT) in file.read_text()]
    data = prefix / "share/vpu-sim"
    call(
        "cmake",
        "-S",
        data / "examples" / example,
        "-B",
        "example",
        "-GNinja",
        f"-DCMAKE_PREFIX_PATH={prefix}",
    )
    call("cmake", "--build", "example")

    def last_latency_us(blob, argument):
        output = call(f"example/{example}", data / "traces" / blob, argument)
        return float(re.search(r"inference 2: (\S+) us", output)[1])

    for blob in ["tiny-cnn.3720.blob", "tiny-cnn.4000.blob"]:
        fast, slower, slowest = (last_latency_us(blob, argument) for argument in ever_slower)
        assert fast < slower < slowest
    if example != "platform":
        return

    image = np.random.default_rng(0).normal(size=(1, 3, 64, 64)).astype(np.float16)
    image.tofile(tmp_path / "input.bin")
    np.save(tmp_path / "input.npy", image)
    call("example/platform", BLOB, "12", "input.bin", "output.bin")
    call(prefix / "bin/vpu-sim", "run", BLOB, "--input", "input.npy", "--output-dir", "outputs")
    (expected,) = (tmp_path / "outputs").glob("*.npy")
    assert (tmp_path / "output.bin").read_bytes() == np.load(expected).tobytes()
