#include "tuner/source/nvcc_options.hpp"

#include <gmock/gmock.h>

#include "core/input_error.hpp"
#include "tuner/source/nvcc_needs.hpp"

namespace warptune::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(NvccOptions, EachCompilerGetsThoseThatBearOnDeviceCode) {
    const std::vector<std::string> options{"-g",
                                           "-O1",
                                           "-dlto",
                                           "-rdc=true",
                                           "--fmad",
                                           "false",
                                           "-use_fast_math",
                                           "-Xcompiler",
                                           "-Wall,-fPIC",
                                           "-gencode",
                                           "arch=compute_80,code=sm_80",
                                           "--extended-lambda",
                                           "-std=c++11",
                                           "-lcublas",
                                           "-o",
                                           "app",
                                           "main.cu"};
    EXPECT_THAT(options_for_nvrtc(options), ElementsAre("--fmad=false", "--use_fast_math", "--std=c++14"));
    EXPECT_THAT(options_for_nvcc(options), ElementsAre("--fmad=false", "-use_fast_math", "-Xcompiler=-fPIC",
                                                       "--extended-lambda", "-std=c++14"));
    EXPECT_THAT(options_for_macros(options),
                ElementsAre("-rdc=true", "--fmad=false", "-use_fast_math", "-Xcompiler=-fPIC",
                            "--extended-lambda", "-std=c++11"));
}

TEST(NvccOptions, NvrtcGetsOnlyTheLastOfOneThatIsRepeated) {
    EXPECT_THAT(options_for_nvrtc({"--ftz=false", "-Xptxas=-O2", "-ftz=true", "-Xptxas=-dlcm=cg"}),
                ElementsAre("--ptxas-options=-O2", "--ftz=true", "--ptxas-options=-dlcm=cg"));
}

TEST(NvccOptions, WhatNvccWouldPasteIntoACommandMustBePlain) {
    for (const char* word : {"--fast-maths", "-maxregcount=32", "-maxrregcount", "-lineinfo=1",
                             "-Xptxas=-v;true", "-Xcompiler=-f$HOME"})
        EXPECT_THROW(parse_nvcc_options({word}), InputError) << word;
}

TEST(NvccOptions, TheArchitectureIsTheDevicesWithTheProgramsFeatures) {
    EXPECT_EQ(target_name({"-arch=sm_90a"}, 90), "90a");
    EXPECT_EQ(target_name({"-arch=sm_90a"}, 100), "100");
    EXPECT_EQ(target_name({"-gencode=arch=compute_100f,code=sm_100"}, 103), "103f");
    const ProgramArchs archs = program_archs({"-gencode=arch=compute_100,code=sm_100", "-arch=sm_80"}, 90);
    EXPECT_THAT(archs.all, ElementsAre(80, 100));
    EXPECT_EQ(archs.running, 80);
    EXPECT_EQ(
        program_archs({"-gencode=arch=compute_75,code=compute_75", "-gencode=arch=compute_80,code=sm_80"}, 90)
            .running,
        75);
    EXPECT_EQ(program_archs({"-arch=native"}, 90).running, 90);
}

TEST(NvccOptions, ABuildCommandGetsWhatTheCodeNeeds) {
    EXPECT_THAT(build_options({"-G", "-arch=sm_80"}, "[[maybe_unused]] __device__ float f(float x);"),
                IsEmpty());
    EXPECT_THAT(build_options({}, "#include <limits>\nauto f = [=] __device__() {};"),
                ElementsAre("--expt-relaxed-constexpr", "--expt-extended-lambda"));
}

}  // namespace
}  // namespace warptune::testing
