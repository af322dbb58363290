# The same tests, on the test driver and on a GPU. harness.hpp says what the environment can choose.
if(NOT TARGET warptune_test_runtime)
    return()
endif()

add_library(warptune_differential OBJECT EXCLUDE_FROM_ALL
    configs.cpp draft.cpp export_runner.cpp forced_winner.cpp frames.cpp grid_test.cpp harness.cpp library_runner.cpp nvcc.cpp parts.cpp
    blocks_test.cpp layout_parts.cpp process.cpp project_test.cpp random_call.cpp random_kernel.cpp random_kernels_test.cpp routed_program.cpp runner.cpp
    second_call_test.cpp spread_test.cpp staged_call.cpp steps_test.cpp)
target_link_libraries(warptune_differential PUBLIC warptune_settings warptune_device warptune_output
                      warptune_cuda_headers warptune::warptune GTest::gmock nlohmann_json::nlohmann_json)
target_compile_definitions(warptune_differential PRIVATE WARPTUNE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(warptune_differential PRIVATE -O0)
set_target_properties(warptune_differential PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

warptune_command_test(differential_test SOURCES main.cpp USES warptune_differential)
target_compile_definitions(differential_test PRIVATE WARPTUNE_TEST_RUNTIME="$<TARGET_FILE:warptune_test_runtime>")
add_dependencies(differential_test warptune_test_runtime)

warptune_command_test(differential_gpu_test SOURCES main.cpp USES warptune_differential LABEL gpu)
target_compile_definitions(differential_gpu_test PRIVATE WARPTUNE_ON_GPU)
# On a board, it finds a copy of libwarptune.so.1 beside itself.
set_target_properties(differential_gpu_test PROPERTIES BUILD_RPATH $ORIGIN)
