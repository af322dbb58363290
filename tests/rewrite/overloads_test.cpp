// Kernels that share their name with overloads or specialisations.
#include "core/input_error.hpp"
#include "tests/rewrite/derived.hpp"

namespace warptune::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

// Each definition stores a number of its own.
constexpr std::string_view overloads = R"(
typedef float real;
namespace dsp {
__global__ void k(const real* in, real* out, int n);
__global__ void k(int* out);
}
__global__ void dsp::k(int* out) { out[threadIdx.x] = 111; }
__global__ void dsp::k(const float* __restrict__ in, float* out, int n) { out[threadIdx.x] = in[n] + 222; }
namespace dsp {
template <class T, class = void> __global__ void k(T* in, T* out, short n) { out[threadIdx.x] = in[n] + 333; }
})";

constexpr std::string_view specialisations = R"(
namespace dsp {
template <class T, int = 4> __global__ void k(T* in, T* out, int n) { out[threadIdx.x] = in[n] + 111; }
template <> __global__ void k(float* in, float* out, int n) { out[threadIdx.x] = in[n] + 222; }
}
template <> __global__ void dsp::k<float, 2 * 4>(float* in, float* out, int n) { out[threadIdx.x] = in[n] + 333; }
)";

std::string call_of(std::string_view kernel) {
    return fmt::format("kernel = \"{}\"{}", kernel, plain_call);
}

// The numbers in a variant with a wrapper, which has to compile.
std::string numbers_in(const Derived& derived, Scope values = {}) {
    values["items.count"] = 2;
    const Variant variant = derived.variant(values);
    Derived::compile(variant);
    const std::string text = Derived::text(variant);
    EXPECT_THAT(text, HasSubstr("k_thread"));
    std::string numbers;
    for (const char* number : {"111", "222", "333"})
        if (text.find(number) != std::string::npos) numbers += number;
    return numbers;
}

TEST(Overloads, ParametersInAnySpellingChooseOne) {
    EXPECT_EQ(numbers_in(Derived(overloads, call_of("k(real const*, float*, int)"))), "222");
    EXPECT_EQ(numbers_in(Derived(overloads, call_of("dsp::k(float*, float*, short)"))), "333");
}

TEST(Overloads, ANameThatFitsSeveralOrNoneListsTheChoices) {
    for (const char* name : {"k", "k(double*)"})
        EXPECT_THAT([&] { Derived(overloads, call_of(name)); },
                    ::testing::ThrowsMessage<InputError>(
                        AllOf(HasSubstr("'dsp::k(int*)', 'dsp::k(const float*"),
                              HasSubstr("'dsp::k<...>(T*, T*, short)'"), Not(HasSubstr("\n")))));
}

TEST(Overloads, EachVariantTakesTheSpecialisationThatItsArgumentsInstantiate) {
    const Derived derived(specialisations, call_of("k<float, WIDTH>") + "[params]\nWIDTH = [4, 8, 16]\n");
    EXPECT_EQ(numbers_in(derived), "222");
    EXPECT_EQ(numbers_in(derived, {{"WIDTH", 8}}), "333");
    EXPECT_EQ(numbers_in(derived, {{"WIDTH", 16}}), "111");
}

}  // namespace
}  // namespace warptune::testing
