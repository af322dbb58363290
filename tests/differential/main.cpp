// Sets the process up for the test driver or a GPU.
#include "tests/differential/platform.hpp"
#include "tests/support/command.hpp"
#include "tuner/worker/worker_program.hpp"

const warptune::differential::Platform& warptune::differential::platform() {
    static const Platform only{
        .command = testing::built_file("WARPTUNE_TESTED_COMMAND", WARPTUNE_COMMAND),
        .nvcc = testing::built_file("WARPTUNE_TESTED_NVCC", WARPTUNE_NVCC),
#ifndef WARPTUNE_ON_GPU
        .test_runtime = WARPTUNE_TEST_RUNTIME,
#endif
    };
    return only;
}

int main(int count, char** words) try {
    warptune::use_worker_program(warptune::differential::platform().command);
    const warptune::testing::Scratch scratch;
#ifdef WARPTUNE_ON_GPU
    setenv("WARPTUNE_CACHE", scratch.folder().c_str(), 1);
#else
    setenv("WARPTUNE_LIBCUDA", WARPTUNE_TEST_RUNTIME, 1);
    setenv("WARPTUNE_LIBCUPTI", WARPTUNE_TEST_RUNTIME, 1);
    setenv("WARPTUNE_PTX_ONLY", "1", 1);
    setenv("WARPTUNE_LOCK_DIR", scratch.folder().c_str(), 1);
    setenv("WARPTUNE_CACHE", WARPTUNE_TEST_CACHE, 1);
#endif
    testing::InitGoogleTest(&count, words);
    return RUN_ALL_TESTS();
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
