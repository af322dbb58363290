"""As much of CuPy as warptune meets, over the test driver, on which the real one does not start.

It has only what CuPy 14 has, and compiles as that does: through ctypes, with the same options, an empty
program first, and a cache on disk and a file's name unless CUPY_CACHE_IN_MEMORY is 1.
"""

import ctypes
import hashlib
import os
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path
from types import SimpleNamespace

import numpy

__version__ = "14.2.0"
driver = ctypes.CDLL(os.environ["WARPTUNE_LIBCUDA"])


def call(library, function, *arguments):
    assert getattr(library, function)(*arguments) == 0, function


def made_by(library, function, *arguments):
    handle = c_void_p()
    call(library, function, byref(handle), *arguments)
    return handle


call(driver, "cuInit", 0)
call(driver, "cuCtxSetCurrent", made_by(driver, "cuDevicePrimaryCtxRetain", 0))


class MemoryPointer:
    device_id = 0

    def __init__(self, address):
        self.ptr = address


current_stream = SimpleNamespace(ptr=0)
cuda = SimpleNamespace(get_current_stream=lambda device_id=-1: current_stream, MemoryPointer=MemoryPointer)


class ndarray:
    """Flat. Its slices share its allocation, as the arrays of a pool do."""

    _c_contiguous = True

    def __init__(self, address, size, dtype):
        self.data = MemoryPointer(address)
        self.size, self.dtype, self.itemsize, self.nbytes = size, dtype, dtype.itemsize, size * dtype.itemsize

    def __getitem__(self, part):
        start, stop, _ = part.indices(self.size)
        return ndarray(self.data.ptr + start * self.itemsize, stop - start, self.dtype)

    def get(self):
        host = numpy.empty(self.size, self.dtype)
        call(driver, "cuCtxSynchronize")
        call(driver, "cuMemcpyDtoH_v2", host.ctypes, c_void_p(self.data.ptr), c_size_t(self.nbytes))
        return host

    def tobytes(self):
        return self.get().tobytes()


def asarray(host):
    address = made_by(driver, "cuMemAlloc_v2", c_size_t(host.nbytes))
    call(driver, "cuMemcpyHtoD_v2", address, host.ctypes, c_size_t(host.nbytes))
    return ndarray(address.value, host.size, host.dtype)


def compiled(code, file, options, headers):
    nvrtc = ctypes.CDLL(f"{os.environ['CUDA_HOME']}/lib64/libnvrtc.so")

    def texts(items):
        return (c_char_p * len(items))(*(item.encode() for item in items))

    given = len(headers), texts(headers.values()), texts(headers)
    program = made_by(nvrtc, "nvrtcCreateProgram", code.encode(), file.encode(), *given)
    call(nvrtc, "nvrtcCompileProgram", program, len(options), texts(options))
    size = c_size_t()
    call(nvrtc, "nvrtcGetPTXSize", program, byref(size))
    ptx = ctypes.create_string_buffer(size.value)
    call(nvrtc, "nvrtcGetPTX", program, ptx)
    return ptx.value


def packed(value):
    """A Python number goes as 64 bits, whatever the kernel takes."""
    if isinstance(value, ndarray):
        value = value.data
    array = numpy.array(value.ptr if isinstance(value, MemoryPointer) else 0 if value is None else value)
    assert array.size == 1
    return array


class RawKernel:
    """`jitified` stands for the headers that Jitify finds and gives NVRTC as text."""

    backend = "nvrtc"
    enable_cooperative_groups = False
    file_path = None

    def __init__(self, code, name, options=(), *, jitified=()):
        assert type(options) is tuple
        self.code, self.name, self.options = code, name, options
        self._headers, self._function = dict(jitified), None

    def _ptx(self):
        folders = Path(__file__).parent / "_core/include", Path(os.environ["CUDA_HOME"]) / "include"
        options = [*self.options, "--std=c++17", *(f"-I{folder}" for folder in folders), "-ftz=true"]
        options.append("-arch=compute_90")
        compiled("", "default_program", options, {})
        options.append("--device-as-default-execution-space")
        if os.environ.get("CUPY_CACHE_IN_MEMORY") == "1":
            return compiled(self.code, "", options, self._headers)
        cached = Path(hashlib.sha1(repr((self.code, options)).encode()).hexdigest() + ".cubin")
        if not cached.exists():
            cached.write_bytes(compiled(self.code, f"{cached.absolute()}.cu", options, self._headers))
        return cached.read_bytes()

    def __call__(self, grid, block, args):
        if not self._function:
            module = made_by(driver, "cuModuleLoadData", self._ptx())
            self._function = made_by(driver, "cuModuleGetFunction", module, self.name.encode())
        values = [packed(one) for one in args]
        addresses = (c_void_p * len(values))(*(value.ctypes.data for value in values))
        extents = (*(grid + (1, 1))[:3], *(block + (1, 1))[:3])
        call(driver, "cuLaunchKernel", self._function, *extents, 0, None, addresses, None)
