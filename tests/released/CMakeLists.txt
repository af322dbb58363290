if(NOT TARGET warptune_test_runtime)
    return()
endif()

warptune_command_test(released_test SOURCES released_test.cpp USES warptune::warptune warptune_test_driver warptune_cuda_headers)
target_include_directories(released_test BEFORE PRIVATE c8a8d30/include)
target_compile_definitions(released_test PRIVATE WARPTUNE_TEST_RUNTIME="$<TARGET_FILE:warptune_test_runtime>")
add_dependencies(released_test warptune_test_runtime)
