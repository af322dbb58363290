if(NOT TARGET warptune_injection)
    return()
endif()

add_library(warptune_test_runtime SHARED EXCLUDE_FROM_ALL cupti.cpp runtime.cpp runtime_memory.cpp)
target_link_libraries(warptune_test_runtime PRIVATE warptune_settings warptune_cuda_headers ${CMAKE_DL_LIBS}
                      PUBLIC warptune_test_driver)
target_include_directories(warptune_test_runtime SYSTEM PRIVATE ${WARPTUNE_CUPTI_INCLUDE_DIR})

add_custom_command(
    OUTPUT program.o
    COMMAND ${WARPTUNE_NVCC} -gencode=arch=compute_75,code=compute_75 --no-compress -c
            ${CMAKE_CURRENT_SOURCE_DIR}/program.cu -o program.o
    DEPENDS program.cu)
add_executable(captured_program EXCLUDE_FROM_ALL program.o)
target_link_libraries(captured_program PRIVATE warptune_settings warptune_test_runtime)
set_target_properties(captured_program PROPERTIES LINKER_LANGUAGE CXX)

warptune_command_test(capture_test SOURCES capture_test.cpp)
target_compile_definitions(capture_test PRIVATE WARPTUNE_TEST_RUNTIME="$<TARGET_FILE:warptune_test_runtime>"
                           WARPTUNE_CAPTURED_PROGRAM="$<TARGET_FILE:captured_program>")
add_dependencies(capture_test captured_program)
target_sources(gpu_test PRIVATE capture_test.cpp)
