"""As much of CuPy as warptune meets, over the test driver, on which the real one does not start.

As CuPy does, it opens NVRTC with ctypes, adds -ftz=true, and keeps compiled kernels on disk unless
CUPY_CACHE_IN_MEMORY is 1.
"""

import ctypes
import hashlib
import os
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path
from types import SimpleNamespace

import numpy

driver = ctypes.CDLL(os.environ["WARPTUNE_LIBCUDA"])


def call(library, function, *arguments):
    assert getattr(library, function)(*arguments) == 0, function


def made_by(library, function, *arguments):
    handle = c_void_p()
    call(library, function, byref(handle), *arguments)
    return handle


call(driver, "cuInit", 0)
call(driver, "cuCtxSetCurrent", made_by(driver, "cuDevicePrimaryCtxRetain", 0))

current_stream = SimpleNamespace(ptr=0)
cuda = SimpleNamespace(get_current_stream=lambda device=-1: current_stream)


class ndarray:
    """Flat. Its slices share its allocation, as the arrays of a pool do."""

    _c_contiguous = True

    def __init__(self, address, size, dtype):
        self.data = SimpleNamespace(ptr=address, device_id=0)
        self.size, self.dtype, self.itemsize, self.nbytes = size, dtype, dtype.itemsize, size * dtype.itemsize

    def __getitem__(self, part):
        start, stop, _ = part.indices(self.size)
        return ndarray(self.data.ptr + start * self.itemsize, stop - start, self.dtype)

    def get(self):
        host = numpy.empty(self.size, self.dtype)
        call(driver, "cuCtxSynchronize")
        call(driver, "cuMemcpyDtoH_v2", host.ctypes, c_void_p(self.data.ptr), c_size_t(self.nbytes))
        return host


def asarray(host):
    address = made_by(driver, "cuMemAlloc_v2", c_size_t(host.nbytes))
    call(driver, "cuMemcpyHtoD_v2", address, host.ctypes, c_size_t(host.nbytes))
    return ndarray(address.value, host.size, host.dtype)


def compiled(code, options, headers):
    nvrtc = ctypes.CDLL(f"{os.environ['CUDA_HOME']}/lib64/libnvrtc.so")

    def texts(items):
        return (c_char_p * len(items))(*(item.encode() for item in items))

    given = len(headers), texts(headers.values()), texts(headers)
    program = made_by(nvrtc, "nvrtcCreateProgram", code.encode(), b"", *given)
    call(nvrtc, "nvrtcCompileProgram", program, len(options), texts(options))
    size = c_size_t()
    call(nvrtc, "nvrtcGetPTXSize", program, byref(size))
    ptx = ctypes.create_string_buffer(size.value)
    call(nvrtc, "nvrtcGetPTX", program, ptx)
    return ptx.value


class RawKernel:
    backend = "nvrtc"
    enable_cooperative_groups = False

    def __init__(self, code, name, options=(), headers=None):
        self.code, self.name, self.options, self._headers, self._function = code, name, options, headers, None

    def __call__(self, grid, block, args):
        if not self._function:
            options = [*self.options, "--std=c++17", "-ftz=true", "-arch=compute_90", "-default-device"]
            cached = Path(hashlib.sha1(repr((self.code, options)).encode()).hexdigest() + ".cubin")
            if os.environ.get("CUPY_CACHE_IN_MEMORY") == "1":
                ptx = compiled(self.code, options, self._headers or {})
            else:
                if not cached.exists():
                    cached.write_bytes(compiled(self.code, options, self._headers or {}))
                ptx = cached.read_bytes()
            module = made_by(driver, "cuModuleLoadData", ptx)
            self._function = made_by(driver, "cuModuleGetFunction", module, self.name.encode())
        values = [numpy.array(one.data.ptr if isinstance(one, ndarray) else one) for one in args]
        addresses = (c_void_p * len(values))(*(value.ctypes.data for value in values))
        call(
            driver, "cuLaunchKernel", self._function, grid[0], 1, 1, block[0], 1, 1, 0, None, addresses, None
        )
