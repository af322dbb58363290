warptune_test(search_test
    SOURCES expression_cpp_test.cpp expression_test.cpp space_test.cpp statistics_test.cpp strategy_test.cpp
        turns_test.cpp
    USES warptune_strategies)
target_compile_definitions(search_test PRIVATE WARPTUNE_CXX="${CMAKE_CXX_COMPILER}")
