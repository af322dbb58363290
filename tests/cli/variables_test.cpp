// Which initialised variables the launchers ask for, and that variants are verified as launchers run them.
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

using ::testing::Not;

class Variables : public TuningTest {
protected:
    void write_header(std::string_view declarations, std::string_view value) const {
        scratch.write("k.cuh",
                      fmt::format("{}\n__global__ void k(int* out) {{ int i = threadIdx.x; out[i] = {}; }}",
                                  declarations, value));
        scratch.write(
            "p.toml",
            "source = \"k.cuh\"\nkernel = \"k\"\nparams = { MODE = [0, 1] }\n"
            "launch = { grid = [1], block = [32] }\nrewrite = false\nargs.out = { shape = [32] }\n");
    }
};

TEST_F(Variables, OneThatParamsShapeIsEachVariantsOwn) {
    write_header("__constant__ int span = 4 << MODE;", "span >> MODE");
    EXPECT_EQ(fate(tune(), 1), "ok");
    EXPECT_THAT(run({"export", "p"}).out, Not(HasSubstr("span_value")));

    write_header(
        "#if MODE\n#define AT(i) (i)\n#else\n__constant__ int table[2] = {0, 1};\n#define AT(i) "
        "table[i]\n#endif",
        "AT(i & 1)");
    EXPECT_EQ(fate(tune(), 1), "ok");
}

TEST_F(Variables, AVariantIsVerifiedWithTheValueThatLaunchersWouldGiveIt) {
    write_header("constexpr int tile = 4 << MODE;\n__constant__ int span = tile;", "span >> MODE");
    EXPECT_THAT(fate(tune(), 1), HasSubstr("mismatch: out[0] is 2"));
}

TEST_F(Variables, ConstElsewhereInItsTypeDoesNotFreezeOne) {
    write_header(
        "template <typename T> struct Box { int v[2]; };\n__constant__ Box<const int> box = {{1, 2}};\n"
        "__constant__ const int fixed[2] = {3, 4};",
        "box.v[i & 1] + fixed[i & 1]");
    tune();
    EXPECT_THAT(run({"export", "p"}).out, AllOf(HasSubstr("box_value"), Not(HasSubstr("fixed_value"))));
}

TEST_F(Variables, AFunctionsStaticOneIsRefusedUnlessNothingCanChangeIt) {
    const auto write_gains = [&](std::string_view qualifier, std::string_view value) {
        write_header(fmt::format("__device__ {0} int* gains() {{ static {0} int first[2] = {{0}}, all[2] = "
                                 "{{1, 2}}; return all; }}",
                                 qualifier),
                     value);
    };
    write_gains("", "gains()[i & 1]");
    EXPECT_THAT(refusal({"check", "p.toml"}), HasSubstr("'all', a function's static variable that another"));
    write_gains("", "gains()[i & 1]++");
    EXPECT_THAT(refusal({"check", "p.toml"}), HasSubstr("may write 'all', a function's static variable"));
    write_gains("const", "gains()[i & 1]");
    EXPECT_EQ(json({"check", "p.toml"})["failed"], 0);
}

}  // namespace
}  // namespace warptune::testing
