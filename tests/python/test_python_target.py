"""`target=`: the same calls, on a server."""

import numpy as np
import psutil
import pytest
from blob_edits import TRACES
from serving import ENDLESS, eventually, is_gone

import vpu_sim

BLOB = TRACES / "tiny-cnn.4000.blob"


def test_a_remote_result_equals_the_local_one(serve):
    target = serve().url
    image = np.random.default_rng(0).random((1, 3, 64, 64), np.float32)
    for blob in (BLOB, BLOB.read_bytes()):
        local = vpu_sim.run(blob, inputs={"image": image}, set={"dpu.clock_mhz": 900})
        request = vpu_sim.exec_async(blob, inputs={"image": image}, set={"dpu.clock_mhz": 900}, target=target)
        assert request.get_result().json == local.json
        np.testing.assert_array_equal(request.get_result().outputs["features"], local.outputs["features"])
    stacked = vpu_sim.run(BLOB, inputs=np.stack([-image, image]), stacked=True, target=target)
    np.testing.assert_array_equal(stacked.outputs["features"][1], local.outputs["features"])


def test_exceptions_tell_the_job_from_the_server(serve, stalling_blob):
    server = serve("--job-seconds=60")
    with pytest.raises(vpu_sim.BadInput, match=r"^<bytes>: this is not an NPU blob"):
        vpu_sim.run(b"nonsense", target=server.url)
    with pytest.raises(vpu_sim.Stall):
        vpu_sim.run(stalling_blob, target=server.url)
    request = vpu_sim.exec_async(BLOB, target=server.url, **ENDLESS)
    server.running_job("--jitter=1").kill()
    with pytest.raises(vpu_sim.ServerError, match="the job was killed"):
        request.get_result()


def test_the_token_travels_in_the_environment_and_cancel_ends_the_job(serve):
    server = serve("--token=sesame")
    server.token = "sesame"
    request = vpu_sim.exec_async(BLOB, target=server.url, token="sesame", **ENDLESS)
    job = server.running_job("--jitter=1")
    (client,) = (child for child in psutil.Process().children() if "--target" in child.cmdline())
    assert "sesame" not in str(client.cmdline())
    request.cancel()
    eventually(lambda: is_gone(job))
    with pytest.raises(vpu_sim.ServerError, match="a token is needed"):
        vpu_sim.run(BLOB, target=server.url)
