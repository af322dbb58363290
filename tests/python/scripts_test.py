"""`warptune tune -- python SCRIPT` and `warptune run`, through the wheel's command, on the test driver."""

import json
import os
import subprocess
import unittest
from pathlib import Path

from package_test import ROW_SUMS

CUPY_SCRIPT = f"""
import cupy, numpy as np
code = '#include "gain.h"\\n' + {ROW_SUMS!r}
kernel = cupy.RawKernel(code, "row_sums", ("-DTWO=2",), jitified={{"gain.h": '''
#ifdef __CUDACC_RTC__
#define GAIN (TWO + int(sizeof(pow(1.0f, 2))) / 4)
#endif'''}})
pool = cupy.asarray(np.arange(256 * 33, dtype="i4") % 101)
x, sums = pool[: 256 * 32], pool[256 * 32 :]
for _ in range(3):
    kernel((4,), (64,), (x, sums, np.int32(256), np.int32(32)))
print(sums.get() @ np.arange(256))
"""

EXTENSION_HOST_CODE = """
extern "C" int run() {
    static int host[256 * 32];
    for (int i = 0; i < 256 * 32; i++) host[i] = i % 101;
    int *in, *sums;
    cudaMalloc(&in, sizeof host);
    cudaMalloc(&sums, 256 * sizeof(int));
    cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
    row_sums<<<4, 64>>>(in, sums, 256, 32);
    cudaMemcpy(host, sums, 256 * sizeof(int), cudaMemcpyDeviceToHost);
    return host[255];
}"""

# In the form that torch.utils.cpp_extension writes.
EXTENSION_BUILD = """
cuda_cflags = -DTORCH_EXTENSION_NAME=sums -DPYBIND11_COMPILER_TYPE=\\"_gcc\\" -isystem include $
  -D__CUDA_NO_HALF_OPERATORS__ --expt-relaxed-constexpr -gencode=arch=compute_75,code=compute_75 $
  --compiler-options '-fPIC' -DGAIN=3 --no-compress -std=c++17
rule cuda_compile
  depfile = $out.d
  deps = gcc
  command = {nvcc} --generate-dependencies-with-compile --dependency-output $out.d $cuda_cflags -c $in -o $out
rule link
  command = {cxx} $in -shared {runtime} -Wl,-rpath,{runtime.parent} -o $out
build cuda.cuda.o: cuda_compile {source}
build sums.so: link cuda.cuda.o
"""


def run(*words):
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


class Scripts(unittest.TestCase):
    def tuned_kernel(self, script):
        db = f"--db={script}.db"
        plain = run("python", script).stdout
        result = json.loads(
            run("warptune", "tune", db, "--json", "--budget=6", "--", "python", script).stdout
        )
        (kernel,) = result["kernels"]
        self.assertEqual((kernel["name"], kernel["skipped"], kernel["replaced"]), ("row_sums", None, True))
        self.assertEqual(result["warnings"], [])
        replaced = run("warptune", "run", db, "--routes", "--", "python", script)
        self.assertEqual(replaced.stdout, plain)
        self.assertRegex(replaced.stderr, r"row_sums +tuned")
        return kernel

    def test_a_kernel_in_cupys_cache_on_arrays_of_one_pool(self):
        Path("raw.py").write_text(CUPY_SCRIPT)
        kernel = self.tuned_kernel("raw.py")
        self.assertIn(ROW_SUMS, Path(kernel["source"]).read_text())
        self.assertTrue(Path("raw.warptune.html").exists())

    @unittest.skipUnless("TEST_RUNTIME" in os.environ, "the test runtime was not built")
    def test_an_extension_with_the_options_of_its_build(self):
        source = Path(".cache/sums/cuda.cu").absolute()
        (source.parent / "include/torch").mkdir(parents=True)
        (source.parent / "include/torch/extension.h").write_text("#define TORCH_VERSION_MAJOR 2")
        source.write_text("#include <torch/extension.h>\n" + ROW_SUMS + EXTENSION_HOST_CODE)
        tools = {"nvcc": os.environ["CUDACXX"], "cxx": os.environ["CXX"]}
        build = EXTENSION_BUILD.format(source=source, runtime=Path(os.environ["TEST_RUNTIME"]), **tools)
        source.with_name("build.ninja").write_text(build)
        run("env", "--unset=LD_PRELOAD", "ninja", "-C", source.parent)
        Path("extension.py").write_text("import ctypes; print(ctypes.CDLL('.cache/sums/sums.so').run())")
        self.assertEqual(Path(self.tuned_kernel("extension.py")["source"]), source)
        self.assertNotIn("include_dirs", Path("extension.kernels.capture/row_sums.toml").read_text())
