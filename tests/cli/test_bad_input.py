"""Bad input is refused in one sentence with status 2; a schedule that stalls is a finding, status 1."""

import json
import random
import re
import resource
import signal

import pytest
from blob_edits import TRACES, BlobFile

TINY = TRACES / "tiny-cnn.4000.blob"
PROGRAMMED_BY_FIRMWARE = ["tiny-cnn.3720", "tiny-cnn.4000"]
PROGRAMMED_BY_DMA = ["tiny-cnn.4000.full-wlm", "tiny-cnn.5010", "tiny-cnn.5020"]
EXAMPLES = PROGRAMMED_BY_FIRMWARE + PROGRAMMED_BY_DMA
WITH_DPU_LISTS = EXAMPLES[1:]
ADDRESS = r"0x[0-9a-f]+"


def assert_refused(result, *patterns):
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    assert re.fullmatch(r"vpu-sim: .+\n", result.stderr)
    for pattern in patterns:
        assert re.search(pattern, result.stderr)


@pytest.fixture
def refuses(vpu_sim, tmp_path):
    """Checks that a file with this content is refused, by its path and with these words."""

    def check(content, *patterns):
        path = tmp_path / "bad.blob"
        path.write_bytes(content)
        assert_refused(vpu_sim("run", path), f"^vpu-sim: {re.escape(str(path))}: ", *patterns)

    return check


@pytest.fixture
def stalls(vpu_sim, tmp_path):
    """Checks that the blob stalls, and that the terminal and the JSON give the same account of it."""

    def check(blob, *patterns):
        path = blob.save(tmp_path)
        result = vpu_sim("run", path, "--json", "-")
        assert result.returncode == 1, result.stderr
        account, _, explanation = result.stderr.partition("\n\n")
        assert explanation
        assert explanation in vpu_sim("check", path).stdout
        heading, *lines = account.splitlines()
        assert heading == f"vpu-sim: {path}: the schedule stalls"
        assert [line.strip() for line in lines] == json.loads(result.stdout)["stall"]
        for pattern in patterns:
            assert re.search(pattern, result.stderr)

    return check


def test_missing_file_and_folder(vpu_sim, tmp_path):
    assert_refused(vpu_sim("run", tmp_path / "absent.blob"), "absent.blob: there is no such file")
    assert_refused(vpu_sim("run", tmp_path), "directory")


def test_empty_file(refuses):
    refuses(b"", "empty")


@pytest.mark.parametrize("example", EXAMPLES)
def test_truncated_file(refuses, example):
    data = BlobFile(example).data
    for size in (4, 63, 64, 1000, len(data) // 2, len(data) - 5000, len(data) - 1):
        refuses(data[:size], "truncated", r"offset \d+")


def test_section_outside_the_file(refuses):
    blob = BlobFile("tiny-cnn.4000")
    blob.data[blob.section("task.dma.0.0").header + 39] = 0x7F
    refuses(blob.data, "corrupt", "task.dma.0.0")


def test_relocation_outside_its_section(refuses):
    blob = BlobFile("tiny-cnn.4000")
    blob.set(blob.field("rela.task.dma.0.0.symtab", 0, 8), 0x123456)
    refuses(blob.data, "corrupt", "0x123456", "task.dma.0.0")


@pytest.mark.parametrize("example", EXAMPLES)
def test_random_damage_to_the_schedule_never_crashes(vpu_sim, tmp_path, example):
    generator = random.Random(example)
    statuses = set()
    for _ in range(60):
        blob = BlobFile(example)
        schedule = [
            part for part in blob.sections if re.search(r"task\.|program\.(?!meta)|\.text", part.name)
        ]
        section = generator.choice([part for part in schedule if part.size])
        for _ in range(8):
            blob.data[section.start + generator.randrange(section.size)] = generator.randrange(256)
        result = vpu_sim("run", blob.save(tmp_path))
        assert result.returncode in (0, 1, 2), f"{section.name}: {result.stderr}"
        if result.returncode == 2:
            assert_refused(result, "edited.blob: ")
        statuses.add(result.returncode)
    assert 2 in statuses


def test_encrypted_export(refuses):
    data = BlobFile("tiny-cnn.4000").data
    payload = len(data) // 4096 * 4096
    refuses(random.Random(1).randbytes(payload) + data[payload:], "encrypted")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"Just some text.\n", "not an NPU blob"),
        (bytes(4096), "not an NPU blob"),
    ],
    ids=["text", "zeros"],
)
def test_foreign_file(refuses, content, cause):
    refuses(content, cause)


def test_program_for_a_processor(vpu_sim, vpu_sim_binary):
    assert_refused(vpu_sim("run", vpu_sim_binary), "ELF file for .*not an NPU blob")


@pytest.mark.parametrize(("code", "cause"), [(77, "unknown platform 77"), (6010, "6010 is not supported")])
@pytest.mark.parametrize("example", PROGRAMMED_BY_FIRMWARE)
def test_unknown_platform(refuses, example, code, cause):
    blob = BlobFile(example)
    blob.set(blob.platform(), code)
    refuses(blob.data, cause)


@pytest.mark.parametrize("note", ["LoaderABI", "MappedInference"])
@pytest.mark.parametrize("example", EXAMPLES)
def test_unknown_major_version(refuses, example, note):
    blob = BlobFile(example)
    blob.set(blob.major_version(note), 99)
    refuses(blob.data, note, r"version 99\.")


@pytest.mark.parametrize("address", [0x1000, 0x30_0000_0000, 0x80_0000_0000], ids=hex)
@pytest.mark.parametrize("name", ["source", "destination", "link"])
@pytest.mark.parametrize("example", EXAMPLES)
def test_address_outside_memory(refuses, example, name, address):
    blob = BlobFile(example)
    blob.set(blob.dma(1, name), address)
    refuses(blob.data, f"{address:#x}", "outside|leaves its ring", f"descriptor (at )?{ADDRESS}")


@pytest.mark.parametrize("example", EXAMPLES)
def test_dma_list_that_loops(refuses, example):
    blob = BlobFile(example)
    blob.copy(blob.dma(0, "link"), blob.dma(2, "link"))
    refuses(blob.data, "loops", "DMA 0", ADDRESS)


@pytest.mark.parametrize("example", WITH_DPU_LISTS)
def test_dpu_list_that_loops(refuses, example):
    blob = BlobFile(example)
    blob.copy(blob.variant_link(0), blob.variant_link(2))
    refuses(blob.data, "loops", "DPU 0", ADDRESS)


@pytest.mark.parametrize(
    ("count", "change", "account"),
    [
        ("producers", +1, "waits for {}.* 1 producer"),
        ("producers", -1, "(one producer too many|waits) for {}"),
        ("consumers", -1, "(one consumer too many|waits) for {}"),
    ],
)
@pytest.mark.parametrize("example", EXAMPLES)
def test_wrong_barrier_count(stalls, example, count, change, account):
    blob = BlobFile(example)
    by_dma = example in PROGRAMMED_BY_DMA
    field = blob.barrier_word(count) if by_dma else blob.barrier(0, count)
    physical = 0 if by_dma else blob.get(blob.barrier(0, "physical"))
    blob.set(field, blob.get(field) + change)
    stalls(blob, rf"(DMA|DPU) \d.*{ADDRESS}.* " + account.format(rf"barrier {physical}\b"))


@pytest.mark.parametrize("example", EXAMPLES)
def test_cut_dma_list(stalls, example):
    blob = BlobFile(example)
    blob.set(blob.dma(1, "link"), 0)
    stalls(blob, rf"(DMA|DPU) \d.*{ADDRESS}.* waits for barrier \d+")


@pytest.mark.parametrize("example", WITH_DPU_LISTS)
def test_cut_dpu_list(stalls, example):
    blob = BlobFile(example)
    blob.set(blob.variant_link(1), 0)
    stalls(blob, rf"(DMA|DPU) \d.*{ADDRESS}.* waits for barrier \d+")


@pytest.mark.parametrize(
    ("options", "patterns"),
    [
        (["--config", "4001"], ["4001", "4000"]),
        (["--config", "absent.yaml"], ["absent.yaml"]),
        (["--config", "3720"], ["3720", "4000"]),
        (["--set", "dpu.clok_mhz=1000"], ["dpu.clok_mhz", "dpu.clock_mhz"]),
        (["--set", "dpu.clock_mhz"], ["dpu.clock_mhz", "KEY=VALUE"]),
        (["--set", "dpu.clock_mhz=fast"], ["dpu.clock_mhz", "fast"]),
        (["--set", "dpu.clock_mhz=0"], ["dpu.clock_mhz"]),
        (["--set", "ddr.bandwidth_gb_s=nan"], ["ddr.bandwidth_gb_s"]),
        (["--set", "tiles=2"], ["compiled for 4 tiles", "has 2"]),
        (["--requests", "0"], ["--requests"]),
        (["--iterations", "-1"], ["--iterations"]),
        (["--blob", "1"], ["no blob 1"]),
        (["--jsno", "-"], ["--jsno"]),
        (["--json", "-", "--csv", "-"], ["--json", "--csv", "standard output"]),
    ],
    ids=" ".join,
)
def test_bad_option(vpu_sim, options, patterns):
    assert_refused(vpu_sim("run", TINY, *options), *patterns)


@pytest.mark.parametrize(
    ("line", "cause"),
    [("clok_mhz: 1000", "dpu.clock_mhz"), ("clock_mhz: fast", "fast"), ("clock_mhz: -5", "-5")],
)
def test_bad_config_file(vpu_sim, tmp_path, line, cause):
    config = tmp_path / "chip.yaml"
    config.write_text(f"extends: 4000\ndpu:\n  {line}\n")
    assert_refused(vpu_sim("run", TINY, "--config", config), r"chip\.yaml\D+3\b", cause)


def test_output_in_a_missing_folder_leaves_the_other_output(vpu_sim, tmp_path):
    old = tmp_path / "report.json"
    old.write_text("old")
    assert_refused(vpu_sim("run", TINY, "--json", old, "--csv", tmp_path / "absent" / "x.csv"), "absent")
    assert old.read_text() == "old"


def test_write_that_fails_midway_leaves_the_old_file(vpu_sim, tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    old = tmp_path / "report.json"
    old.write_text("old")
    assert_refused(vpu_sim("run", TINY, "--json", old, preexec_fn=limit_file_size), "report.json")
    assert old.read_text() == "old"
    assert list(tmp_path.iterdir()) == [old]


def test_refused_blob_leaves_the_old_file(vpu_sim, tmp_path):
    blob = BlobFile("tiny-cnn.4000")
    blob.set(blob.dma(1, "source"), 0x1000)
    old = tmp_path / "report.json"
    old.write_text("old")
    assert_refused(vpu_sim("run", blob.save(tmp_path), "--json", old), "outside")
    assert old.read_text() == "old"


def test_output_does_not_overwrite_the_blob(vpu_sim, tmp_path):
    path = BlobFile("tiny-cnn.4000").save(tmp_path)
    assert_refused(vpu_sim("run", path, "--json", path), "overwrite")
    assert path.read_bytes() == TINY.read_bytes()


@pytest.mark.parametrize("example", EXAMPLES)
def test_consumer_that_never_comes(stalls, example):
    blob = BlobFile(example)
    field = blob.barrier_word("consumers") if example in PROGRAMMED_BY_DMA else blob.barrier(0, "consumers")
    blob.set(field, blob.get(field) + 1)
    stalls(blob, r"barrier \d+")
