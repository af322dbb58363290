"""The installed package, on the test driver, whose times are simulated."""

import html
import json
import os
import signal
import subprocess
import sys
import unittest
from ctypes import byref, c_size_t, c_void_p
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import cupy
import numpy as np
import torch
from numpy.testing import assert_array_equal

import warptune

ROW_SUMS = """extern "C" __global__ void row_sums(const int* in, int* sums, int rows, int cols) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    int sum = 0;
    for (int col = 0; col < cols; col++) sum += GAIN * in[row * cols + col];
    sums[row] = sum;
}"""
ROWS, COLS = 256, 32


def table(rows=ROWS):
    return np.arange(rows * COLS, dtype=np.int32) % 101


def sums_of(host):
    return 3 * host.reshape(-1, COLS).sum(axis=1)


def launches_on_new_stream(use_stream, launch):
    stream, graph, count = cupy.made_by(cupy.driver, "cuStreamCreate", 1), c_void_p(), c_size_t()
    use_stream(stream.value)
    cupy.call(cupy.driver, "cuStreamBeginCapture_v2", stream, 0)
    launch()
    cupy.call(cupy.driver, "cuStreamEndCapture", stream, byref(graph))
    use_stream(0)
    cupy.call(cupy.driver, "cuGraphGetNodes", graph, None, byref(count))
    return count.value


class TunedRawKernel(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.x, cls.sums = cupy.asarray(table()), cupy.asarray(np.full(ROWS, -1, np.int32))
        cls.shown = []
        area = SimpleNamespace(update=lambda data, raw: cls.shown.append(data["text/plain"]))
        notebook = SimpleNamespace(
            get_ipython=lambda: SimpleNamespace(kernel=None),
            display=SimpleNamespace(display=lambda data, raw, display_id: area),
        )
        original = cupy.RawKernel(ROW_SUMS, "row_sums", ("-DGAIN=3",))
        with mock.patch.dict(sys.modules, IPython=notebook):
            args = (cls.x, cls.sums, ROWS, np.int32(COLS))
            cls.result = warptune.tune(original, (4,), (64,), args, varying=["rows"], budget=6, db="a b.db")
        cls.kernel = cls.result.kernel

    def test_gives_typed_figures_and_leaves_the_arrays(self):
        result = self.result
        self.assertFalse(result.best.is_original)
        self.assertAlmostEqual(result.original.time_us / result.best.time_us, result.best.speedup, places=2)
        self.assertEqual(result.best.config, result["best"]["config"])
        self.assertIn(
            ("row_per_thread", "in", 5), [(one.kind, one.subject, one.line) for one in result.findings]
        )
        assert_array_equal(self.x.get(), table())
        assert_array_equal(self.sums.get(), -1)

    def test_a_notebook_gets_progress_and_the_report(self):
        self.assertIn("Tuning row_sums on Simulated", self.shown[-1])
        frame = self.result._repr_html_()
        self.assertEqual(html.unescape(frame.split('srcdoc="')[1].split('"')[0]), self.result.report_html)
        self.assertIn("row_sums", self.result.report_html)

    def test_serves_other_sizes_in_one_allocation(self):
        for rows in (ROWS, 700):
            pool = cupy.asarray(np.concatenate([table(rows), np.zeros(rows + 1, np.int32)]))
            x, sums = pool[: rows * COLS], pool[rows * COLS :]
            self.kernel((-(-rows // 64),), (64,), (x, sums, rows, COLS))
            self.assertEqual((self.kernel.route, self.kernel.route_reason), ("tuned", ""))
            assert_array_equal(sums.get(), [*sums_of(table(rows)), 0])

    def test_a_grid_that_is_changed_in_place_is_read_again(self):
        blocks = np.array(0)
        for grid in [(blocks,), [blocks]]:
            for count in (1, 3):
                blocks[...] = count
                sums = cupy.asarray(np.zeros(ROWS, np.int32))
                self.kernel(grid, (64,), (self.x, sums, ROWS, COLS))
                self.assertEqual(np.count_nonzero(sums.get()), 64 * count)

    def test_runs_the_original_where_arrays_overlap(self):
        x = cupy.asarray(table(ROWS + 8))
        self.kernel(4, 64, (x, x[ROWS * COLS :], ROWS, COLS))
        self.assertEqual(
            (self.kernel.route, self.kernel.route_reason), ("original", "'in' and 'sums' overlap")
        )
        assert_array_equal(x.get()[ROWS * COLS :], sums_of(table()))

    def test_takes_what_cupy_takes(self):
        sums = cupy.asarray(np.zeros(ROWS, np.int32))
        self.kernel((4,), (64,), (self.x.data, np.uint64(sums.data.ptr), np.int32([ROWS]), COLS))
        assert_array_equal(sums.get(), sums_of(table()))

    def test_launches_on_the_arrays_current_stream(self):
        sums = cupy.asarray(np.zeros(ROWS, np.int32))
        for wrap, stream, handle in [
            (lambda array: array, cupy.current_stream, "ptr"),
            (torch.Tensor, torch.current_stream, "cuda_stream"),
        ]:
            for args, given in [((wrap(self.x), wrap(sums)), None), ((self.x, sums), stream)]:
                count = launches_on_new_stream(
                    lambda value: setattr(stream, handle, value),  # noqa: B023
                    lambda: self.kernel((4,), (64,), (*args, ROWS, COLS), stream=given),  # noqa: B023
                )
                self.assertEqual(count, 1)

    def test_query_has_the_commands_keys_and_a_winner_loads(self):
        printed = subprocess.check_output(
            ["warptune", "query", "row_sums", "--json", "--db", "a b.db"], stderr=subprocess.DEVNULL
        )
        answer = warptune.query("row_sums", db="a b.db")
        self.assertEqual(dict(answer), json.loads(printed))
        self.assertEqual((answer.match, answer.config), ("exact", self.result.best.config))
        sums, kernel = np.zeros(ROWS, np.int32), warptune.load("row_sums", db=Path("a b.db"))
        kernel((4,), (64,), (table(), sums, ROWS, COLS))
        self.assertEqual(kernel.route, "tuned")
        assert_array_equal(sums, sums_of(table()))

    def test_a_wrong_call_is_refused_by_name(self):
        fixed = np.zeros(ROWS, np.int32)
        fixed.flags.writeable = False
        for grid, args, message in [
            (4, (self.x, self.sums, ROWS), r"takes 4 arguments \(in, sums, rows, cols\), and was given 3"),
            (4, (self.x, self.sums, 2.5, COLS), r"'rows' \(int\): it cannot take float 2.5"),
            (4, (self.x, self.sums, 2**31, COLS), "'rows'.*2147483648"),
            (4, (self.x, [0], ROWS, COLS), "'sums'.*needs an array"),
            (4, (self.x, fixed, ROWS, COLS), "'sums'.*read-only"),
            (4, (table()[::-1], self.sums, ROWS, COLS), "'in'.*negative stride"),
            (4, (torch.Tensor(self.x, device=1), self.sums, ROWS, COLS), "'in'.*on GPU 1"),
            ((1, 2, 3, 4), (self.x, self.sums, ROWS, COLS), "no launch has the grid"),
            ((1, 70000), (self.x, self.sums, ROWS, COLS), "cannot be launched so"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(warptune.InputError, message):
                self.kernel(grid, 64, args)
        assert_array_equal(self.sums.get(), -1)


class AsCupyCompiles(unittest.TestCase):
    def test_the_winner_computes_what_the_raw_kernel_does(self):
        source = """#ifndef M_PI
        #define M_PI 3.0f
        #endif
        __constant__ int table[4];
        extern "C" __global__ void facts(float* out, float x) {
            out[0] = M_PI;
            out[1] = sizeof(pow(x, 2)) + sizeof(fmax(x, 0));
            out[2] = x * 1e-30f;
            out[3] = table[1];
        }"""
        original = cupy.RawKernel(source, "facts")
        want, got = cupy.asarray(np.ones(4, np.float32)), cupy.asarray(np.ones(4, np.float32))
        original((1,), (1,), (want, np.float32(1e-10)))
        symbols = {"table": np.int32([[7, 9], [0, 9]]).T}
        result = warptune.tune(original, 1, 1, (got, 1e-10), symbols=symbols, budget=1, progress=False)
        result.kernel((1,), (1,), (got, np.float32([1e-10])))
        assert_array_equal(want.get(), [3, 8, 0, 0])
        assert_array_equal(got.get(), want.get())
        for wrong in (np.float32([1, 2, 3, 4]), np.int64([1, 2]), np.array([1, 2, 3, 4], ">i4")):
            with self.assertRaisesRegex(
                warptune.InputError, f"'table' holds int, and was given {wrong.dtype}"
            ):
                result.kernel.set_symbol("table", wrong)
        with self.assertRaisesRegex(warptune.InputError, "'table' holds int"):
            warptune.tune(original, 1, 1, (got, 1.0), symbols={"table": np.ones(4, np.float32)})
        result.kernel.set_symbol("table", np.int32([0, 5, 0, 0]).view(np.uint8))
        result.kernel((1,), (1,), (got, 1.0))
        self.assertEqual(got.get()[3], 5)

    def test_fields_of_one_host_array_stay_aligned_and_a_folder_may_be_behind_a_link(self):
        Path("deep/down").mkdir(parents=True)
        Path("link").symlink_to("deep/down")
        source = Path("fields.cu")
        source.write_text(
            "__global__ void f(const char* tag, float* v) { v[2 * threadIdx.x] = tag[8 * threadIdx.x]; }"
        )
        records = np.zeros(32, np.dtype([("pad", "i1"), ("tag", "i1"), ("v", "f4")], align=True))
        records["tag"] = np.arange(32)
        args = (records["tag"], records["v"])
        result = warptune.tune(
            source, 1, 32, args, budget=1, folder="link/kept", fresh=np.True_, progress=False
        )
        result.kernel(1, 32, args)
        assert_array_equal(records["v"], np.arange(32))

    def test_a_param_must_start_at_the_kernels_own_value(self):
        for kernel in (
            cupy.RawKernel(ROW_SUMS, "row_sums", ("-DGAIN=3",)),
            cupy.RawKernel(f"#ifndef GAIN\n#define GAIN 3\n#endif\n{ROW_SUMS}", "row_sums"),
        ):
            with self.assertRaisesRegex(warptune.InputError, "has GAIN=3, so that must be the param's first"):
                warptune.tune(kernel, 4, 64, (), {"GAIN": [1, 3]})


class SourceText(unittest.TestCase):
    def test_params_energy_structs_symbols_and_overlapping_arrays(self):
        source = """struct Line { float slope; short first, last; };
        __constant__ float bias[2];
        __global__ void other() {}
        __global__ void line(const float* in, float* out, Line by, const float* none, double twice, int n) {
            int i = (blockIdx.x * blockDim.x + threadIdx.x) * ITEMS;
            for (int k = i; k < i + ITEMS && k < n; k++)
                out[k] = twice * (by.slope * in[k] + by.last + bias[1]) + (none ? *none : 0);
        }"""
        memory = np.arange(1100, dtype=np.float32)
        by = np.array((0.5, 1, -7), np.dtype("f4,i2,i2"))[()]
        args = (memory[4:], memory[600:], by, None, 2, 500)
        result = warptune.tune(
            source,
            "ceil_div(n, 32 * ITEMS)",
            32,
            args,
            {"ITEMS": [8, 1]},
            name="line",
            symbols={"bias": np.float32([0, 10])},
            budget=3,
            objective="energy",
            store_as="straight",
            progress=False,
        )
        assert_array_equal(memory, np.arange(1100))
        self.assertEqual((result.name, result.sizes["n"]), ("straight", 500))
        self.assertIn("ITEMS", result.best.config)
        self.assertGreater(result.best_energy.energy_j, 0)
        self.assertEqual(result.kernel.answer["objective"], "energy")
        result.kernel(2, 32, args)
        assert_array_equal(memory[600:], np.arange(4, 504) + 6)

    def test_errors_are_the_commands(self):
        scale = "__global__ void scale(float* x) { x[threadIdx.x] *= 2; }"
        floats = np.ones(32, np.float32)
        for source, args, options, message in [
            (scale.replace("2", "two"), [floats], {}, r'compile: kernel\.cu:1: .*"two" is undefined'),
            (scale, [np.ones(32)], {}, r"'x' \(float ?\*\): it was given an array of float64"),
            (scale, [torch.Tensor(cupy.ndarray(0, 32, floats.dtype), device=-1)], {}, "has no memory"),
            (scale, [floats], {"budget": "soon"}, "^--budget takes a time"),
            ("__constant__ float g;" + scale.replace("2", "g"), [floats], {}, "own copy of the variable 'g'"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(warptune.InputError, f"(?s){message}"):
                warptune.tune(source, 1, 32, args, progress=False, **options)
        with self.assertRaisesRegex(warptune.Error, "missing.db"):
            warptune.query("scale", db="missing.db")
        self.assertFalse(Path("missing.db").exists())

    def test_ctrl_c_keeps_the_best_so_far(self):
        def interrupt(line):
            if line.startswith("Tuning"):
                os.kill(os.getpid(), signal.SIGINT)

        # A shell's background jobs, and so some runs of the tests, start with it ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sums = np.zeros(ROWS, np.int32)
        args = (table(), sums, ROWS, COLS)
        result = warptune.tune(ROW_SUMS, 4, 64, args, options=["-DGAIN=3"], budget="all", progress=interrupt)
        self.assertEqual(result.ended, "interrupted")
        result.kernel(4, 64, args)
        assert_array_equal(sums, sums_of(table()))
