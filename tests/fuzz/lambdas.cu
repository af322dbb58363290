// A seed for the `lambda` target: a program, and then the parts of nvcc's host code that tell its captures.
// clang-format off
template <class Body> __global__ void each(int n, Body body) { body(threadIdx.x % n); }
namespace dsp {
template <class T> struct Filter {
    T gain;
    void run(T* data, int n) {
        using Index = unsigned;
        constexpr int step = 2;
        each<<<1, 32>>>(n, [=, *this] __device__(Index i) -> void { data[i] *= gain * step; });
    }
};
}
// ----
(__nv_dl_wrapper_t<__nv_dl_tag<void (Filter::*)(T*, int), (&Filter::run), 1>, decltype(*this), decltype(data)>(*this, data));
__cudaRegisterEntry(handle, ((void (*)(int))each<__nv_dl_wrapper_t<__nv_dl_tag<void (::dsp::Filter<float>::*)(float*, int),
    (&::dsp::Filter<float>::run), 1>, ::dsp::Filter<float>, float*> >), _Z4eachi, (-1));
