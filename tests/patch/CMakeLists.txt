if(NOT TARGET warptune_test_runtime)
    return()
endif()

warptune_command_test(patch_test SOURCES apply_test.cpp edits_test.cpp USES warptune_patch)
target_compile_definitions(patch_test PRIVATE WARPTUNE_TEST_RUNTIME="$<TARGET_FILE:warptune_test_runtime>")
add_dependencies(patch_test warptune_test_runtime)
