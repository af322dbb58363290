# host/ is not part of this target: the test compiles it, with the generated kernels.
warptune_test(templates_test
    SOURCES host_run.cpp sample.cpp templates_test.cpp workloads.cpp
    USES warptune_generator)
target_compile_definitions(templates_test PRIVATE WARPTUNE_HOST_COMPILER="${CMAKE_CXX_COMPILER}")
