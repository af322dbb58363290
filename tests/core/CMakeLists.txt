warptune_test(core_test SOURCES expression_cpp_test.cpp expression_test.cpp statistics_test.cpp USES warptune_core)
target_compile_definitions(core_test PRIVATE WARPTUNE_CXX="${CMAKE_CXX_COMPILER}")
