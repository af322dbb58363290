# `ctest -L gpu` runs these alone. They skip where there is no GPU.
warptune_command_test(gpu_test SOURCES exports_test.cpp headers_test.cpp ordinary_test.cpp ../cli/features_test.cpp ../cli/nvcc_test.cpp
                      ../cli/replay_test.cpp ../cli/rounding_test.cpp ../cli/traps_test.cpp ../cli/varying_output_test.cpp ../cli/verification_test.cpp ../rewrite/kernels_test.cpp LABEL gpu)
target_compile_definitions(gpu_test PRIVATE WARPTUNE_ON_GPU WARPTUNE_LIBRARY="$<TARGET_FILE:warptune_lookup>")
add_dependencies(gpu_test warptune_lookup)
