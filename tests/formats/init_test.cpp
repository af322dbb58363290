#include <gmock/gmock.h>

#include "tests/support/command.hpp"

namespace warptune::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Init : public CommandTest {
protected:
    // Answers each refusal, on the line that it names, until `check` accepts the file. Returns how many there
    // were.
    int fill_in(const std::string& file) const {
        std::string text = read_bytes(scratch / file);
        int refusals = 0;
        for (std::size_t at = 0; (at = text.find("FILL_IN")) != std::string::npos; refusals++) {
            const auto line = std::ranges::count(text.substr(0, at), '\n') + 1;
            EXPECT_THAT(refusal({"check", file}),
                        HasSubstr(file + ":" + std::to_string(line) + ": replace FILL_IN"));
            text.replace(at, 7, text.substr(0, at).ends_with("type = \"") ? "unsigned" : "8");
            scratch.write(file, text);
        }
        EXPECT_EQ(json({"check", file, "--budget", "1"})["compiled"], 1) << text;
        return refusals;
    }
};

TEST_F(Init, OnlyIntegerDataAndUnknownTypesAreLeftToFillIn) {
    const std::map<std::string, int> gaps{
        {"indexed_add", 1}, {"lookup", 2}, {"orders", 2}, {"strided_sum", 0}, {"volume_bump", 2}};
    for (const auto& [name, count] : gaps) {
        const Finished made =
            run({"init", project_file("tests/cases/slow/" + name + ".cu"), "-o", name + ".toml"});
        ASSERT_EQ(made.status, 0) << made.err;
        EXPECT_EQ(fill_in(name + ".toml"), count) << name;
    }
}

TEST_F(Init, DescribesStructsSymbolsAndSharedMemory) {
    scratch.write("inc/view.h", "struct View { const float* data[2]; int stride[2]; float2 origin; };\n");
    scratch.write("src/app.cu", R"(#include <view.h>
        namespace dsp { __constant__ float gain[TAPS]; }
        namespace { __constant__ float hidden; }
        static __device__ int shift;
        __constant__ float preset[2] = {1, 2};
        __constant__ const float weights[2] = {3, 4};
        __global__ void warp(float* out, View view, int width, int height, int i, bool flip) {
            extern __shared__ float row[];
            int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
            row[threadIdx.x] = view.data[1][y * view.stride[0] + x] * dsp::gain[x % TAPS] + preset[y % 2] + hidden;
            __syncthreads();
            if (x < width && y < height) out[y * width + x] = row[flip ? i : shift] + view.origin.x * weights[x % 2];
        })");
    const Finished made = run({"init", "src/app.cu", "-I", "inc", "-DTAPS=5", "-o", "src/app.toml"});
    ASSERT_EQ(made.status, 0) << made.err;
    EXPECT_THAT(read_bytes(scratch / "src/app.toml"),
                AllOf(HasSubstr(R"(out = { shape = ["height", "width"] }  # float, written)"),
                      HasSubstr("view.data = { shape = [\"height\", \"width\"], fill = \"uniform(0, 1)\" }"),
                      HasSubstr("\"dsp::gain\" = { fill = \"uniform(0, 1)\" }  # 5 of float"),
                      HasSubstr("\npreset = {}"), Not(HasSubstr("weights"))));
    EXPECT_EQ(fill_in("src/app.toml"), 2);
    EXPECT_THAT(refusal({"init", "src/app.cu", "-o", "src/app.toml"}), HasSubstr("the file exists"));
}

TEST_F(Init, AsksWhichKernelAndForTemplateArguments) {
    scratch.write("two.cu",
                  "__global__ void clear(int* a) { *a = 0; }\n"
                  "template <class T, int N> __global__ void set(T* a) { *a = N; }\n");
    EXPECT_THAT(refusal({"init", "two.cu"}), HasSubstr("choose one with --kernel: clear, set"));
    EXPECT_THAT(refusal({"init", "two.cu", "--kernel", "set"}), HasSubstr("--kernel 'set<T, N>'"));
    EXPECT_THAT(run({"init", "two.cu", "--kernel", "set<double, 3>"}).out, HasSubstr("# double, written"));
    scratch.write("none.cu", "int main() {}\n");
    EXPECT_THAT(refusal({"init", "none.cu"}), HasSubstr("no __global__ function"));
}

}  // namespace
}  // namespace warptune::testing
