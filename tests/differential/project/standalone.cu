// Includes two standalone exports of one project, and calls each in all its ways.
#include "calls.cuh"
// clang-format off
#include "smear_tuned.cu"
#include "shift_tuned.cu"
#include "shift_declarations.h"
// clang-format on

static_assert(TAPS == 3, "a -D macro outlasts the exports");
static_assert(vision::TILE == 2, "the first export's names can be used");

int main() {
    const vision::Row<float> in{on_device<float>(width), width};
    const vision::Reader reader{in.data, width};
    const uint16_t* const table = on_device<uint16_t>(width);
    float* const out = on_device<float>(width);
    const auto show = [&](cudaError_t error, const char* const& route) {
        std::printf("%s %g\n", error == cudaSuccess ? route : "error", on_host(out)[vision::clamped(1, 9)]);
    };
    show(smear_launch(4, 64, in, table, out, gains), smear_route);
    show(shift_launch(4, 64, reader, out), shift_route);
    show(shift_launch(4, 64, reader, out, 0), shift_route);
    show(shift_launch(4, 64, reader, out, width), shift_route);
    show(shift_launch(4, 64, reader, out, ~0ull), shift_route);
}
