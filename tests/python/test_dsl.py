"""Kernels in the DSL, run straight on arrays: their values, their cycles, and their faults."""

import inspect
import math
import re

import numpy as np
import pytest
from custom_models import in_half
from kernel_examples import assert_gelu, assert_mvn, assert_softmax, example, mvn, normal

import vpu_sim
from kernel_study import FITTED_PAIR, FREE_KEYS, KernelStudy
from vpu_sim import dsl

# Whole numbers, so that a test can work out what to expect.
TABLE = {
    "shave.core.word_cycles": 1,
    "shave.core.function_cycles": 1,
    "shave.core.branch_cycles": 5,
    "shave.core.vector.latency_cycles": 3,
    "shave.core.scalar.latency_cycles": 3,
    "shave.core.memory.latency_cycles": 7,
}


def run(function, *inputs, cut="none", outputs=None, **keywords):
    return dsl.kernel("test.Op", cut=cut, outputs=outputs)(function).run(*inputs, **keywords)


def output(function, *inputs, **keywords):
    return run(function, *inputs, **keywords).outputs[0]


def marked(function):
    """The place of the line that ends in `# here`."""
    lines, first = inspect.getsourcelines(function)
    (number,) = [number for number, line in enumerate(lines, first) if line.rstrip().endswith("# here")]
    return f"test_dsl.py:{number}"


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("config", ["3720", "5010"])
@pytest.mark.parametrize("length", [1, 7, 32, 33, 1000])
def test_the_examples_match_numpy(config, length):
    x, other = normal(3, length), normal(length, seed=1)
    for name in ("Multiply", "ScalarMultiply"):
        assert_same(example(name).run(x, other, config=config).outputs[0], in_half(x * other))
    assert_gelu(example("Gelu").run(x, config=config).outputs[0], x)
    assert_softmax(example("Softmax").run(x - 40, config=config).outputs[0], in_half(x - 40))
    assert_mvn(example("Mvn").run(x, config=config, epsilon=0.5).outputs[0], x, 0.5)


@pytest.mark.parametrize(("mean", "spread", "outlier"), [(1000, 0.3, 0), (30, 0.02, 0), (0.1, 0.01, 1000)])
def test_mvn_keeps_a_spread_that_is_small_beside_the_values(mean, spread, outlier):
    x = mean + spread * normal(2, 60_001)
    x[:, 0] += outlier
    x = in_half(x).astype(np.float64)
    np.testing.assert_allclose(example("Mvn").run(x).outputs[0], mvn(x), rtol=1e-3, atol=2e-3)


@pytest.mark.parametrize("name", ["SingleBufferedGelu", "DoubleBufferedGelu"])
@pytest.mark.parametrize(("size", "config"), [(5, "4000"), (4096 * 4, "3720"), (6 * 9001, "5010")])
def test_streamed_examples_match_numpy(name, size, config):
    x = normal(size)
    result = example(name).run(x, config=config)
    assert_gelu(result.outputs[0], x)
    assert result.ddr_bytes == 2 * 2 * size


@pytest.mark.parametrize(("config", "least_gain"), [("3720", 7), ("4000", 14)])
def test_vectors_are_faster_than_scalars(config, least_gain):
    x = np.empty(200_000)
    vector, scalar = (
        example(name).run(x, x, config=config, values=False) for name in ("Multiply", "ScalarMultiply")
    )
    assert scalar.cycles > least_gain * vector.cycles
    assert vector.bound == "memory ports at multiply.py:9"


def test_double_buffering_hides_the_dma():
    def timed(name, blocks, **changes):
        return example(name).run(np.empty(4 * blocks * 4096, np.float16), cores=4, set=changes, values=False)

    def waiting(result):
        return sum(share.cycles for share in result.shares if share.cause == "DMA")

    single, double = timed("SingleBufferedGelu", 64), timed("DoubleBufferedGelu", 64)
    assert waiting(single) > 0.4 * single.cycles
    # Only the first block's arrival and the last one's departure show.
    assert waiting(double) == pytest.approx(waiting(timed("DoubleBufferedGelu", 4)))
    assert double.cycles < 0.6 * single.cycles
    assert double.bound == "vector unit at gelu.py:15"
    assert sum(share.cycles for share in single.shares) == pytest.approx(single.cycles)

    starved = timed("DoubleBufferedGelu", 64, **{"ddr.bandwidth_gb_s": 10})
    assert starved.bound.startswith("DMA at gelu.py:")
    assert starved.ddr_bytes / starved.time_us == pytest.approx(10e3, rel=0.03)


def test_a_lone_copy_takes_what_the_chips_dma_takes():
    def fetch(x, y):
        room = dsl.scratch(len(x))
        dsl.copy(room, x)
        dsl.wait()  # here
        dsl.copy(y, room)
        dsl.wait()

    shares = run(fetch, np.empty(30110), cut="cores", cores=1, values=False).shares
    (waited,) = [share.cycles for share in shares if share.place == marked(fetch)]
    assert waited == pytest.approx(60220 / 60.22 + 167 + 184.9 + 240 * 1.114)


def test_the_kernels_left_out_of_the_fit_are_near_intels(vpu_sim_binary):
    study = KernelStudy(vpu_sim_binary)
    for kernel in {"eltwise_mul", "softmax", "activation_gelu", "mvn1"} - {*FITTED_PAIR}:
        assert np.median(np.abs(study.ratios(kernel, study.shipped) - 1)) < 0.25


@pytest.mark.slow
def test_the_shipped_table_is_the_fit(vpu_sim_binary):
    study = KernelStudy(vpu_sim_binary)
    fitted = study.fitted(FITTED_PAIR)
    assert [fitted[key] for key in FREE_KEYS] == pytest.approx(
        [study.shipped[key] for key in FREE_KEYS], rel=0.02
    )


def test_a_pipelined_loop_takes_its_busiest_unit_and_one_trips_latency():
    def polynomial(x, y):
        for part in dsl.vectors(x):
            v = x[part]
            y[part] = (v * v + v) * v + 1  # here

    def cycles(**changes):
        table = TABLE | {f"shave.core.{key.replace('__', '.')}": value for key, value in changes.items()}
        result = run(polynomial, np.empty(32 * 100), set=table, values=False)
        return result.cycles - 900 - 5, result.bound

    one_trip = 7 + 4 * 3 + 1
    assert cycles() == (one_trip + 99 * 4, f"vector unit at {marked(polynomial)}")
    assert cycles(vector__latency_cycles=10)[0] == 7 + 4 * 10 + 1 + 99 * 4
    assert cycles(vector__slots=4)[0] == one_trip + 99 * 2
    assert cycles(vector__slots=4, memory__slots=1)[0] == one_trip + 99 * 4
    assert cycles(vector__slots=4)[1].startswith("memory ports")


def through_a_variable(x, y):
    total = dsl.f16(0)
    for i in range(len(x)):
        total = total * 0.5 + x[i]  # here
        y[i] = total


def through_two_variables(x, y):
    odd, even = dsl.f16(0), dsl.f16(0)
    for i in range(len(x)):
        odd, even = even * 0.5 + x[i], odd  # here
        y[i] = odd


def through_memory(x, y):
    for i in range(2):
        y[i] = x[i]
    for i in range(2, len(x)):
        y[i] = y[i - 2] * 0.5 + x[i]  # here


@pytest.mark.parametrize(
    ("function", "delay", "cycles_per_trip"),
    [(through_a_variable, 1, 6), (through_two_variables, 2, 3), (through_memory, 2, (7 + 6 + 1) / 2)],
)
def test_a_dependence_between_trips_sets_the_pace(function, delay, cycles_per_trip):
    x = normal(1000).astype(np.float16)
    expected = x.copy()
    for i in range(delay, len(x)):
        expected[i] += expected[i - delay] * np.float16(0.5)
    result = run(function, x, set=TABLE)
    assert_same(result.outputs[0], expected)
    assert result.bound.startswith("dependence at test_dsl.py")
    assert function is through_two_variables or result.bound.endswith(marked(function))
    assert result.shares[0].cycles_per_trip == cycles_per_trip


def test_several_sums_break_a_dependence():
    def total(x, y, *, ways):
        sums = [dsl.f16.full(0)] * ways
        for start in range(0, len(x), 32 * ways):
            sums = [each + x[dsl.part(start) + 32 * way] for way, each in enumerate(sums)]
        y[()] = dsl.sum_of(sum(sums[1:], sums[0]))

    x = np.random.default_rng(0).integers(-1, 2, 32 * 4 * 500).astype(np.float32)
    one, four = (run(total, x, outputs=lambda _: (np.float32, ()), set=TABLE, ways=ways) for ways in (1, 4))
    assert one.outputs[0] == four.outputs[0] == x.sum()
    assert (one.shares[0].cycles_per_trip, four.shares[0].cycles_per_trip) == (3, 4)


def test_a_vector_that_straddles_words_holds_a_port_longer():
    def shifted(x, y, *, by):
        for part in dsl.vectors(y):
            y[part] = x[part + by]

    paces = [
        run(
            shifted,
            np.empty(32_016),
            outputs=lambda _: (np.float16, (32_000,)),
            set=TABLE,
            values=False,
            by=by,
        )
        .shares[0]
        .cycles_per_trip
        for by in (0, 1, 16)
    ]
    assert paces == [2, 2.5, 2]


def test_each_type_rounds_and_wraps_as_its_own():
    def sums(x, narrow, wide, wrapped, saturated):
        for part in dsl.vectors(x):
            v = x[part]
            narrow[part] = v + 2048 - 2048
            wide[part] = dsl.f16(dsl.f32(v) + 2048 - 2048)
            wrapped[part] = dsl.i8(v) * 100
            saturated[part] = dsl.u8(v * 100)

    x = np.array([0.75, 1.5, -1, 3, np.nan], np.float32)
    types = [np.float32, np.float32, np.int8, np.uint8]
    narrow, wide, wrapped, saturated = run(sums, x, outputs=lambda _: [(each, [5]) for each in types]).outputs
    assert_same(narrow, np.float32([0, 2, -1, 4, np.nan]))
    assert_same(wide, x)
    assert_same(wrapped, np.int8([0, 100, -100, 44, 0]))
    assert_same(saturated, np.uint8([75, 150, 0, 255, 0]))


@pytest.mark.parametrize("config", ["3720", "4000"])
def test_masks_positions_and_branches_on_indices(config):
    def last_peak(x, y):
        for row in range(len(x) - 1, -1, -1):
            best, where = dsl.f16.full(-math.inf), dsl.i32.full(-1, lanes=dsl.f16.lanes)
            for part in dsl.vectors(x[row, : row + 1]):
                wins = (x[row, part] >= best) & part.mask
                best, where = dsl.where(wins, x[row, part], best), dsl.where(wins, part.indices, where)
            found = dsl.max_of(dsl.where(best == dsl.max_of(best), where, -1))
            if row % 3:
                found = -found
            else:
                found += 100
            y[row] = found

    x = normal(70, 70) - 9
    peaks = np.where(np.tri(70), x, -np.inf)[:, ::-1].argmax(1)
    expected = np.where(np.arange(70) % 3, peaks - 69, 169 - peaks).astype(np.int32)
    assert_same(output(last_peak, x, outputs=lambda _: (np.int32, [70]), config=config), expected)


def test_the_mask_of_a_whole_vector_works_as_that_of_a_tail():
    def count_lanes(x, y):
        used = spare = dsl.i16(0)
        for part in dsl.vectors(x):
            used += dsl.sum_of(dsl.i16(part.mask))
            spare += dsl.sum_of(dsl.where(~part.mask, dsl.i16(1), 0))
        y[0], y[1] = used, spare

    assert_same(output(count_lanes, np.ones(70), outputs=lambda _: (np.int16, [2])), np.int16([70, 26]))


def test_indices_from_data_are_checked_with_the_values():
    def counts(x, y):
        tally = dsl.scratch(10, dsl.i32)
        for part in dsl.vectors(tally):
            tally[part] = 0
        for i in range(len(x)):
            tally[x[i]] += 1  # here
        for part in dsl.vectors(x):
            y[part] = tally[x[part]]

    x = np.random.default_rng(0).integers(0, 10, 500, np.int32)
    result = run(counts, x)
    assert_same(result.outputs[0], np.bincount(x)[x].astype(np.int32))
    assert result.bound == f"dependence at {marked(counts)}"
    for wrong in (10, -1):
        with pytest.raises(dsl.KernelError, match=f"{marked(counts)}: index {wrong} is out of bounds"):
            run(counts, np.int32([0, wrong]))


def test_a_list_stays_a_list():
    def signed(x, y, *, axes):
        factors = [1.0, *axes]
        for part in dsl.vectors(x):
            y[part] = x[part] * factors[axes.index(-1) + 1] if axes == [-1] else x[part]

    x = normal(40)
    assert_same(output(signed, x, axes=[-1]), -x)


def test_an_index_shifts():
    def stretched(x, y):
        for i in range(len(x)):
            y[i] = x[i >> 2 << 1]

    x = normal(300)
    assert_same(output(stretched, x), x[np.arange(300) >> 2 << 1])


def test_an_attribute_is_not_taken_for_an_option_of_run():
    def filled(x, y, *, values=(0.0,)):
        y[0] = values[0]

    def calling(x, y):
        filled(x, y, values=(5.0,))

    with pytest.raises(vpu_sim.BadInput, match="`values` is an option of `run`"):
        run(filled, normal(1), values=(5.0,))
    assert output(calling, normal(1)) == 5


def test_a_million_short_rows_are_timed_without_going_through_them():
    few, many = (
        example("Softmax").run(np.empty((rows, 3), np.float16), values=False) for rows in (1, 250_000)
    )
    assert many.cycles - 900 == pytest.approx(250_000 * (few.cycles - 900), rel=0.1)


FAULTS = []


def fault(message, cut="none"):
    return lambda function: FAULTS.append(pytest.param(function, cut, message, id=function.__name__))


@fault("index 100 is out of bounds of x, whose axis has 100")
def past_the_end(x, y):
    for i in range(len(x)):
        y[i] = x[i + 1]  # here


@fault("index -1 is out of bounds of x")
def before_the_start(x, y):
    for i in range(len(x)):
        y[i] = x[i - 1]  # here


@fault("96:128 is out of bounds of y")
def tail_without_a_mask(x, y):
    for i in range(0, len(x), 32):
        y[dsl.part(i)] = 0  # here


@fault("index 10 is out of bounds of x, whose axis has 10")
def into_the_next_row(x, y):
    y[0] = x.reshape(10, 10)[0, 10]  # here


@fault(r"cannot branch on data \(maskx32\)")
def branch_on_a_vector(x, y):
    if x[dsl.part(0)] > 0:  # here
        y[0] = 1


@fault("cannot branch on data")
def choice_by_a_scalar(x, y):
    y[0] = 1 if x[0] > 0 else 2  # here


@fault("cannot have `while`")
def while_on_data(x, y):
    while x[0] > 0:  # here
        y[0] = 1


@fault("cannot have `break`")
def leaves_a_loop(x, y):
    for _ in range(3):
        break  # here


@fault("cannot return from inside a loop")
def returns_from_a_loop(x, y):
    for _ in range(3):
        return  # here


@fault("not from data")
def trips_from_data(x, y):
    for i in range(dsl.i32(x[0])):  # here
        y[i] = 0


@fault("cannot call NumPy's exp")
def numpy_on_a_vector(x, y):
    y[dsl.part(0)] = np.exp(x[dsl.part(0)])  # here


@fault("NumPy cannot read the buffer x")
def numpy_on_a_buffer(x, y):
    y[0] = np.mean(x)  # here


@fault("cannot read a kernel's value")
def math_on_a_scalar(x, y):
    y[0] = math.exp(x[0])  # here


@fault("cannot mix f16 and f32")
def mixed_types(x, y):
    y[0] = x[0] + dsl.f32(1)  # here


@fault("vectors of 16 and 32 lanes do not mix")
def mixed_lanes(x, y):
    dsl.f32(x[dsl.part(0)]) + dsl.f32.full(0)  # here


@fault("y holds f16, not f32")
def stores_another_type(x, y):
    y[0] = dsl.f32(x[0])  # here


@fault("100000 does not fit f16")
def constant_too_large(x, y):
    y[0] = x[0] * 100_000  # here


@fault("`at` is set inside .* only for one trip")
def counts_in_python(x, y):
    at = 0
    for i in range(0, len(x), 2):
        y[at] = x[i]  # here
        at += 2


@fault("the index 128 does not fit i8")
def index_past_an_integer(x, y):
    for i in range(200):
        y[0] = dsl.where(dsl.i8(x[0]) < i, x[0], 0)  # here


@fault("the index 66000 does not fit f16")
def index_past_a_float(x, y):
    for i in range(100):
        y[i] = 1000 * i  # here


@fault("an index cannot shift by 32 bits")
def long_shift(x, y):
    for i in range(100):
        y[i] = x[i >> i]  # here


@fault(r"% does not work on the type f16; convert it, as in dsl.i32\(v\)")
def remainder_of_floats(x, y):
    y[0] = x[0] % 2  # here


@fault(r"where has only plain numbers, so give one a type, as in dsl.f32\(1.0\)")
def untyped_choice(x, y):
    y[0] = dsl.where(x[0] > 0, 1.0, 0.0)  # here


@fault("Python cannot read an index")
def index_into_a_tuple(x, y, *, table=(1.0, 2.0)):
    for i in range(2):
        y[i] = table[i]  # here


@fault("cannot change a list in place")
def growing_list(x, y):
    seen = []
    for i in range(100):
        seen.append(x[i])  # here


@fault("only a buffer can be stored into")
def changes_a_list(x, y):
    sums = [dsl.f16(0)]
    for i in range(len(x)):
        sums[0] += x[i]  # here


@fault("cannot hold a range_iterator")
def keeps_an_iterator(x, y):
    places = iter(range(100))  # here
    for i in range(len(x)):
        y[next(places)] = x[i]


@fault("`normal` would run once for all trips")
def draws_random_numbers(x, y):
    for i in range(len(x)):
        y[i] = np.random.default_rng().normal()  # here


@fault("`total` must keep its type, but is f16 before this and f16x32 in it")
def widens_a_variable(x, y):
    total = dsl.f16(0)
    for part in dsl.vectors(x):  # here
        total += x[part]


@fault("an index is divided by 0")
def divides_an_index_by_zero(x, y):
    for i in range(3):
        y[1 // i] = 0  # here


@fault("x is an input")
def writes_an_input(x, y):
    x[0] = 0  # here


@fault(r"never writes element \[99\] of y")
def leaves_an_output_unwritten(x, y):  # here
    for i in range(99):
        y[i] = x[i]


@fault(r"needs element \[1\] of the scratch .* before it is written")
def reads_scratch_too_soon(x, y):
    room = dsl.scratch(101)
    room[100] = 0
    for i in range(100):
        room[i] = x[i]
        y[i] = room[i + 1]  # here


@fault(r"needs element \[0\] of y before")
def adds_to_an_output(x, y):
    for part in dsl.vectors(x):
        y[part] += x[part]  # here


@fault("800000 bytes of scratch, and the core has 737280")
def scratch_beyond_cmx(x, y):
    dsl.scratch(200_000)
    dsl.scratch(100_000, dsl.f32)  # here


@fault("past 67108864 steps")
def runs_for_too_long(x, y):
    for _ in range(1000):
        for _ in range(10**9):  # here
            y[0] = 0


@fault("unrolls to more than 20000 operations")
def unrolls_too_far(x, y):
    sum(x[0] for _ in range(10**9))  # here


@fault("x is in DDR", "cores")
def loads_from_ddr(x, y):
    x[0]  # here


@fault("copies 100 elements to a place for 64", "cores")
def copies_too_much(x, y):
    dsl.copy(dsl.scratch(64), x)  # here


@fault("reads the scratch .* without a dsl.wait for the copy", "cores")
def waits_for_the_other_half(x, y):
    room = dsl.scratch((2, 50))
    dsl.copy(room[0], x[:50])
    dsl.copy(room[1], x[50:])
    dsl.wait(room[0])
    room[0, 0] = room[1, 49]  # here
    dsl.wait()


@fault("writes the scratch .* without a dsl.wait for the copy", "cores")
def overwrites_what_is_leaving(x, y):
    room = dsl.scratch(1)
    for i in range(100):
        room[0] = 1  # here
        dsl.wait()
        dsl.copy(y[i : i + 1], room)
    dsl.wait()


@fault("reads the scratch .* without a dsl.wait for the copy", "cores")
def sends_what_is_arriving(x, y):
    room = dsl.scratch(100)
    dsl.copy(room, x)
    dsl.copy(y, room)  # here
    dsl.wait()


@fault("ends without a dsl.wait for this copy", "cores")
def ends_too_soon(x, y):
    dsl.copy(dsl.scratch(100), x)  # here


@fault(r"core 1 writes element \[0\] of y, which core 0 writes", "cores")
def every_core_writes_everything(x, y):
    room = dsl.scratch(100)
    dsl.copy(room, x)
    dsl.wait()
    dsl.copy(y, room)  # here
    dsl.wait()


@fault(r"core 1 reads element \[0\] of y, which core 0 writes", "cores")
def reads_another_cores_output(x, y):
    room = dsl.scratch(100)
    if dsl.core() == 0:
        dsl.copy(room, x)
        dsl.wait()
        dsl.copy(y, room)
    else:
        dsl.copy(room, y)  # here
    dsl.wait()


@pytest.mark.parametrize(("function", "cut", "message"), FAULTS)
def test_a_fault_is_refused_at_its_line_without_any_values(function, cut, message):
    with pytest.raises(dsl.KernelError, match=f"^{re.escape(marked(function))}: .*{message}"):
        run(function, np.empty(100), cut=cut, values=False)


def test_a_fault_in_a_helper_names_both_lines():
    def helper(x):
        return x[len(x)]  # here

    def caller(x, y):
        y[0] = helper(x)  # here

    with pytest.raises(dsl.KernelError, match=rf"^{marked(helper)}: .* \(called from {marked(caller)}\)$"):
        run(caller, np.empty(3))


def test_misuse_outside_a_kernel_is_explained():
    x = np.ones(4)
    for misuse, message in [
        (lambda: example("Gelu")(x), r"call gelu.run"),
        (lambda: example("Gelu").run(x, x), "its inputs but no outputs"),
        (lambda: example("Gelu").run(x, cores=2), "cores is from 1 to 1"),
        (lambda: example("Gelu").run(x, gain=2), "unexpected keyword argument 'gain'"),
        (lambda: example("Gelu").run(x, set={"shave.core.vector.slots": 0}), "shave.core.vector.slots"),
        (lambda: example("Gelu").run(x.astype(complex)), "no tensors of type complex128"),
        (lambda: dsl.f32(1), "only inside a kernel"),
        (lambda: run(lambda x, y: None, x), "needs a `def` in a file"),
        (lambda: vpu_sim.operator("test.Op", cycles=len, cut="cores"), "cut must be"),
    ]:
        with pytest.raises(vpu_sim.BadInput, match=message):
            misuse()
