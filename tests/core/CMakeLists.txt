warptune_test(core_test SOURCES driver_test.cpp expression_cpp_test.cpp expression_test.cpp jetson_test.cpp statistics_test.cpp text_test.cpp
              USES warptune_core warptune_cuda_headers)
target_compile_definitions(core_test PRIVATE WARPTUNE_CXX="${CMAKE_CXX_COMPILER}")
