// Calls winners that stand beside the user's own kernel, and compares them with that.
#include "calls.cuh"
// clang-format off
#include "smear.cu"
#include "textured.cuh"
#include "items.cuh"
// clang-format on

static_assert(status == 7 && TAPS > 0, "the user's macros are as they were");

int main() {
    using namespace vision;
    cudaMemcpyToSymbol(curve, gains, sizeof gains);
    T* const pool = on_device<T>(4 * width);
    T* const out = on_device<T>(width);
    T* const wanted = on_device<T>(width);
    uint16_t* const table = on_device<uint16_t>(2 * width);
    const auto call = [&](const char* what, T* from, const uint16_t* entries, T* to, int n, dim3 block = 64) {
        smear<2><<<4, block>>>({from, n}, entries, wanted);
        const cudaError_t own = cudaGetLastError();
        for (const bool textured : {true, false}) {
            int noted = 0;
            cudaMemcpyToSymbol(last_width, &noted, sizeof noted);
            cudaMemcpy(to, wanted, width * sizeof(T), cudaMemcpyDeviceToDevice);
            if (own == cudaSuccess) cudaMemcpy(to, pool + 3 * width, n * sizeof(T), cudaMemcpyDeviceToDevice);
            const cudaError_t error =
                (textured ? textured_launch : items_launch)(4, block, 0, {from, n}, entries, to, 0);
            const bool errs_alike = error == own && cudaGetLastError() == own;
            cudaMemcpyFromSymbol(&noted, last_width, sizeof noted);
            const bool is_right = errs_alike && on_host(to) == on_host(wanted) && (own || noted == n);
            std::printf("%s%s", textured ? textured_route : items_route, is_right ? " " : " WRONG ");
        }
        std::puts(what);
    };
    call("as tuned", pool, table, out, width);
    call("again", pool, table, out, width);
    call("narrower", pool, table, out, 200);
    call("from within an allocation", pool + width, table, out, width);
    call("a table within one", pool, table + width, out, width);
    call("in one allocation", pool, table, pool + 2 * width, width);
    call("too large a block", pool, table, out, width, 2048);
}
