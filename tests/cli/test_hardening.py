"""No input crashes or hangs the program, limits are refused by name, and no output is half written."""

import os
import random
import re
import resource
import shutil
import signal
import struct
import subprocess
import sys
from collections import Counter

import pytest
from blob_edits import SECTION_HEADER, TRACES, BlobFile, Field

TINY = TRACES / "tiny-cnn.4000.blob"
LONG = TRACES / "long-chain.4000.blob"
GIB = 1 << 30
COMMANDS = ["run", "inspect", "check"]
OUTPUTS = [("run", f"--{kind}") for kind in ("json", "csv", "html", "perfetto")]
OUTPUTS += [("inspect", "--json"), ("check", "--json")]
ZEROED_TYPE = 8


@pytest.fixture(scope="session")
def capped(vpu_sim_binary):
    """Runs the program with 1 GB of memory and 10 s of processor time."""
    caps = ["prlimit", "--core=0", "--as=1000000000", "--cpu=10"]
    if b"__asan_init" in vpu_sim_binary.read_bytes():
        # AddressSanitizer reserves terabytes of addresses, and that build is far slower.
        caps = ["env", "ASAN_OPTIONS=hard_rss_limit_mb=2000", "prlimit", "--core=0", "--cpu=300"]

    def run(*arguments):
        command = [*caps, vpu_sim_binary, *arguments]
        return subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=600, check=False
        )

    return run


def assert_refused(result, pattern):
    assert result.returncode == 2, result.stderr
    assert re.fullmatch(rf"vpu-sim: .*{pattern}.*\n", result.stderr)


def places_to_damage(data):
    """(start, size) of both ends of the file, and of the ELF headers and sections other than weights."""
    places = [(0, min(len(data), 256)), (max(len(data) - 256, 0), min(len(data), 256))]
    for match in re.finditer(rb"\x7fELF\x02\x01", data):
        base = match.start()
        table, count, names = struct.unpack_from("<Q12xHH", data, base + 40)
        table += base
        headers = list(SECTION_HEADER.iter_unpack(data[table : table + count * SECTION_HEADER.size]))
        places += [(base, 64)] + [(table, count * SECTION_HEADER.size)] * 4
        for name, kind, start, size, _, _ in headers:
            first = base + headers[names][2] + name
            title = data[first : data.index(0, first)]
            if size and kind != ZEROED_TYPE and base + start + size <= len(data):
                is_weights = re.search(rb"(?i)const|kernel\.?(text|data)|shave\.(text|data|runtime)", title)
                is_schedule = re.match(rb"task\.|program\.|\.text", title)
                places += [(base + start, size)] * (0 if is_weights else 4 if is_schedule else 1)
    return places


def damage(data, places, generator):
    """A few (offset, bytes): flipped bits, random values, the edges of integer ranges and near misses."""
    edits = []
    for _ in range(generator.choice([1, 1, 2, 4, 16])):
        if not edits or generator.random() < 0.3:
            start, size = generator.choice(places)
        width = min(generator.choice([1, 2, 4, 4, 8]), size)
        at = start + generator.randrange(size // width) * width
        old, bits = int.from_bytes(data[at : at + width], "little"), 8 * width
        values = [
            old ^ 1 << generator.randrange(bits),
            generator.getrandbits(bits),
            0,
            -1,
            (1 << bits - 1) - 1,
        ]
        values += [1 << generator.randrange(bits), old + generator.randint(-4, 4)]
        edits.append((at, (generator.choice(values) % (1 << bits)).to_bytes(width, "little")))
    return edits


def survives(result):
    if result.returncode == 2:
        return re.fullmatch(r"vpu-sim: .+\n", result.stderr) and "out of memory" not in result.stderr
    return result.returncode in (0, 1)


def check_corruptions(capped, corpus, folder, seed, count):
    generator = random.Random(seed)
    files = sorted(path for path in corpus.rglob("*.blob") if "6010" not in path.name)
    files += sorted(corpus.glob("wrapped/*.onnx"))
    statuses, faults = Counter(), []
    for source, times in Counter(generator.choices(files, k=count)).items():
        data = source.read_bytes()
        places = places_to_damage(data)
        copy = shutil.copyfile(source, folder / "damaged.blob")
        with copy.open("r+b") as file:
            for _ in range(times):
                edits = damage(data, places, generator)
                for at, value in edits:
                    os.pwrite(file.fileno(), value, at)
                for command in COMMANDS:
                    result = capped(command, copy)
                    statuses[command, result.returncode] += 1
                    if not survives(result):
                        kept = shutil.copyfile(copy, folder / f"fault-{len(faults)}.blob")
                        faults.append(
                            f"{command} {kept} ({source}): {result.returncode} {result.stderr[:2000]}"
                        )
                for at, value in edits:
                    os.pwrite(file.fileno(), data[at : at + len(value)], at)
    print(sorted(statuses.items()))
    assert not faults, "\n".join(faults)
    assert statuses["run", 0] and statuses["run", 2], "the damage must be neither all fatal nor all harmless"


@pytest.mark.parametrize("seed", range(4))
def test_200_corruptions(capped, corpus, tmp_path, seed):
    check_corruptions(capped, corpus, tmp_path, f"quick {seed}", 50)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_10000_corruptions(capped, corpus, tmp_path, seed):
    check_corruptions(capped, corpus, tmp_path, seed, 1000)


def test_file_past_the_limit(capped, tmp_path):
    path = shutil.copyfile(TINY, tmp_path / "huge.blob")
    os.truncate(path, 64 * GIB + 1)
    assert_refused(capped("run", path), "limit of 64 GiB")


@pytest.mark.parametrize("size", [32 * GIB, 2**64 - 1])
def test_buffers_past_the_limit(capped, tmp_path, size):
    blob = BlobFile("tiny-cnn.4000")
    struct.pack_into("<Q", blob.data, blob.section("buffer.DDR.0").header + 32, size)
    assert_refused(capped("run", blob.save(tmp_path)), "buffer.DDR.0.*limit of 32 GiB")


def repeating_transfer(run_bytes, repeats):
    """A DMA of weights copies one run over and over, with strides of 0."""
    blob = BlobFile("tiny-cnn.4000")

    def field(offset, size):
        return blob.field(r"task\.dma\.0\.0", 224 * 10 + offset, size)

    blob.set(field(16, 1), blob.get(field(16, 1)) & ~7 | 1)
    for side in (0, 4):
        for offset, value in {24: run_bytes, 96: repeats - 1, 104: 0}.items():
            blob.set(field(offset + side, 4), value)
    return blob


@pytest.mark.parametrize("command", COMMANDS)
def test_transfer_past_the_limit(capped, tmp_path, command):
    path = repeating_transfer(64, 1 << 31).save(tmp_path)
    assert_refused(capped(command, path), "descriptor at 0x.*limit of 4 GiB")


def test_transfer_of_too_many_accesses(capped, tmp_path):
    path = repeating_transfer(1, 1 << 31).save(tmp_path)
    assert_refused(capped("run", path), "descriptor at 0x.*memory accesses, past the limit")


def test_table_past_the_limit(capped, tmp_path):
    blob = BlobFile("tiny-cnn.4000")
    section, managed = blob.follow(blob.field("program.mapped_inference", 1712, 8))
    blob.set(Field(section, managed + 80, 8), 8_000_001)
    assert_refused(capped("run", blob.save(tmp_path)), "barrier table.*limit of 8000000")


def test_table_in_scratch(capped, tmp_path):
    blob = BlobFile("tiny-cnn.4000")
    table = blob.section("program.workItem")
    struct.pack_into("<I", blob.data, table.header + 4, ZEROED_TYPE)
    struct.pack_into("<Q", blob.data, table.header + 32, GIB // 2)
    struct.pack_into("<Q", blob.data, blob.section(r"rela\.program\.workItem.*").header + 32, 0)
    section, managed = blob.follow(blob.field("program.mapped_inference", 1712, 8))
    blob.set(Field(section, managed + 40, 8), 8_000_000)
    assert_refused(capped("run", blob.save(tmp_path)), "work items.*nothing but zeros")


def test_bad_link_names_the_descriptor_that_holds_it(capped, tmp_path):
    named = []
    for name in ("source", "link"):
        blob = BlobFile("tiny-cnn.4000")
        blob.set(blob.dma(1, name), 0x1000)
        named.append(
            re.search(r"descriptor at (0x\w+).* 0x1000 ", capped("run", blob.save(tmp_path)).stderr)[1]
        )
    assert named[0] == named[1]


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "report"
    path.write_text("old")
    return path


@pytest.mark.parametrize(("command", "option"), OUTPUTS)
def test_disk_that_fills_leaves_the_old_file(vpu_sim, old, command, option):
    def allow_100_bytes():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    assert_refused(vpu_sim(command, TINY, option, old, preexec_fn=allow_100_bytes), "cannot write .*report")
    assert old.read_text() == "old"
    assert list(old.parent.iterdir()) == [old]


@pytest.mark.parametrize("command", COMMANDS)
def test_full_standard_output_is_an_error(vpu_sim, command):
    with open("/dev/full", "w") as full:
        assert_refused(vpu_sim(command, TINY, stdout=full), "standard output: No space left")


@pytest.mark.parametrize(("command", "option"), OUTPUTS)
def test_closed_pipe_leaves_a_whole_file(vpu_sim, old, command, option):
    reader, writer = os.pipe()
    os.close(reader)
    result = vpu_sim(command, TINY, option, old, stdout=writer)
    os.close(writer)
    assert_refused(result, "standard output: Broken pipe")
    assert old.read_bytes() in (b"old", vpu_sim(command, TINY, option, "-", text=False).stdout)
    assert list(old.parent.iterdir()) == [old]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signal_during_a_write_leaves_a_whole_file(vpu_sim, vpu_sim_binary, old, number):
    """The kernel sends the signal at the moment when a file appears in the folder."""
    watch = (
        "import fcntl, os, signal, sys\n"
        "folder = os.open(sys.argv[1], os.O_RDONLY)\n"
        "os.set_inheritable(folder, True)\n"
        f"signal.signal({number}, signal.SIG_DFL)\n"
        f"fcntl.fcntl(folder, fcntl.F_SETSIG, {number})\n"
        "fcntl.fcntl(folder, fcntl.F_NOTIFY, fcntl.DN_CREATE | fcntl.DN_MODIFY)\n"
        "os.execv(sys.argv[2], sys.argv[2:])\n"
    )
    command = [sys.executable, "-c", watch, old.parent, vpu_sim_binary, "run", LONG, "--json", old]
    assert subprocess.run(command, capture_output=True, timeout=60, check=False).returncode == -number
    assert old.read_text() in ("old", vpu_sim("run", LONG, "--json", "-").stdout)
    assert list(old.parent.iterdir()) == [old]
