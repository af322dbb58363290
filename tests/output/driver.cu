// An application that calls the exported launcher of `mix` with what it was not tuned for, and prints the
// routes.
#define main selftest_main
#include "mix.cu"
#undef main

alignas(512) unsigned input[256], other_input[256];
alignas(512) Cell cells[256];
alignas(512) int volume[6][256];
alignas(512) float data[512];
const float gains[2] = {1, 2};

struct Call {
    dim3 grid{7}, block{32};
    size_t shared_bytes = 0;
    const unsigned* table = input;
    View view{3, cells};
    cudaPitchedPtr pitched{volume, 1024, 800, 3};
    const float* in = data;
    float* out = data;
    int n = 200;
    long long step = 4;
    size_t cells_length = 200;
    const float* gain = gains;
};

int main(int argc, char** argv) {
    if (argc != 2 || std::string(argv[1]) != "application") return selftest_main(argc, argv);
    mix_handle handle;
    const Call usual;
    mix_prepare_for(&handle, usual.grid, usual.block, 0, input, usual.view, usual.pitched, data, data,
                    usual.n, 4);
    const auto show = [&](const char* what, const std::function<void(Call&)>& change) {
        Call c;
        change(c);
        const cudaError_t status = mix_launch(c.grid, c.block, c.shared_bytes, c.table, c.view, c.pitched,
                                              c.in, c.out, c.n, c.step, c.cells_length, 6, c.gain, handle);
        std::printf("%s: %s%s\n", what, mix_route, status == cudaSuccess ? "" : ", error");
    };
    show("no gains yet", [](Call& c) { c.gain = nullptr; });
    show("as tuned", [](Call&) {});
    show("the same gains", [](Call& c) { c.gain = nullptr; });
    show("after an error", [](Call&) { fake_error = cudaErrorInvalidValue; });
    std::printf("which stays: %d\n", cudaGetLastError() == cudaErrorInvalidValue);
    show("other n", [](Call& c) { c.n = 199; });
    show("other table", [](Call& c) { c.table = other_input; });
    show("other block", [](Call& c) { c.block = 16; });
    show("too few registers", [](Call& c) { c.n = 199, fake_block_limit = 16, fake_ordinal = 1; });
    fake_block_limit = 1024, fake_ordinal = 0;
    show("misaligned", [](Call& c) { c.in = c.out = data + 1; });
    show("odd pitch", [](Call& c) { c.pitched.pitch = 1020; });
    show("not in place", [](Call& c) { c.out = data + 256; });
    show("overlap", [](Call& c) { c.view.cells = reinterpret_cast<Cell*>(volume[4]); });
    show("huge length", [](Call& c) { c.cells_length = ~size_t{0} / 2; });
    show("negative n", [](Call& c) { c.n = -5; });
    show("zero n", [](Call& c) { c.n = 0; });
    show("n beyond its type", [](Call& c) { c.n = 70000, c.grid = 1; });
    show("zero divisor", [](Call& c) { c.n = 199, c.step = 0; });
    show("huge step", [](Call& c) { c.n = 199, c.step = 1LL << 62; });
    show("much shared memory", [](Call& c) { c.shared_bytes = 64 << 10; });
    show("too much shared memory", [](Call& c) { c.shared_bytes = 200 << 10; });
    show("empty grid", [](Call& c) { c.grid = 0, c.n = 0; });
    mix_release(&handle);
    show("released", [](Call&) {});
    return fake_live_textures;
}
