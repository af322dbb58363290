"""As much of PyTorch as warptune meets: a tensor, here over an array of the stand-in for CuPy."""

from types import SimpleNamespace

current_stream = SimpleNamespace(cuda_stream=0)
_C = SimpleNamespace(_cuda_getCurrentRawStream=lambda device: current_stream.cuda_stream)


class Tensor:
    def __init__(self, array, device=0):
        self.nbytes, self.itemsize = array.nbytes, array.itemsize
        self.data_ptr = lambda: array.data.ptr
        self.get_device = lambda: device
        self.is_contiguous = lambda: True
