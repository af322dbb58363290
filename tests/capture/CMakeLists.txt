find_path(WARPTUNE_CUPTI_INCLUDE_DIR cupti_activity.h
          HINTS ${WARPTUNE_CUDA_INCLUDE_DIR} ${WARPTUNE_CUDA_ROOT}/extras/CUPTI/include)
if(NOT WARPTUNE_CUPTI_INCLUDE_DIR)
    return()
endif()

add_library(warptune_test_runtime SHARED EXCLUDE_FROM_ALL cupti.cpp runtime.cpp runtime_graphs.cpp
            runtime_memory.cpp)
target_compile_definitions(warptune_test_runtime PRIVATE WARPTUNE_TEST_DRIVER="$<TARGET_FILE:warptune_test_driver>")
target_link_libraries(warptune_test_runtime PRIVATE warptune_settings warptune_cuda_headers ${CMAKE_DL_LIBS}
                      PUBLIC warptune_test_driver)
target_include_directories(warptune_test_runtime SYSTEM PRIVATE ${WARPTUNE_CUPTI_INCLUDE_DIR})

# A program of that .cu file, with PTX alone, on the test runtime. Further arguments are nvcc's.
function(warptune_captured_program target file)
    get_filename_component(name ${file} NAME_WE)
    add_custom_command(
        OUTPUT ${name}.o
        COMMAND ${WARPTUNE_NVCC} -gencode=arch=compute_75,code=compute_75 --no-compress ${ARGN} -c
                ${CMAKE_CURRENT_SOURCE_DIR}/${file} -o ${name}.o
        DEPENDS ${file} arguments_part.cu)
    add_executable(${target} EXCLUDE_FROM_ALL ${name}.o)
    target_link_libraries(${target} PRIVATE warptune_settings warptune_test_runtime)
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
endfunction()

warptune_captured_program(captured_program program.cu)
# The device linker makes no PTX, so here the other file is included and not linked.
warptune_captured_program(arguments_program arguments.cu --extended-lambda --expt-relaxed-constexpr
                          -include ${CMAKE_CURRENT_SOURCE_DIR}/arguments_part.cu)

warptune_command_test(capture_test SOURCES arguments_test.cpp capture_test.cpp)
target_compile_definitions(capture_test PRIVATE WARPTUNE_TEST_RUNTIME="$<TARGET_FILE:warptune_test_runtime>"
                           WARPTUNE_CAPTURED_PROGRAM="$<TARGET_FILE:captured_program>"
                           WARPTUNE_ARGUMENTS_PROGRAM="$<TARGET_FILE:arguments_program>")
add_dependencies(capture_test captured_program arguments_program)
target_sources(gpu_test PRIVATE arguments_test.cpp capture_test.cpp)

warptune_captured_program(pipeline_program pipeline.cu)
warptune_command_test(record_test SOURCES host_time_test.cpp record_test.cpp USES warptune_engine)
target_compile_definitions(record_test PRIVATE WARPTUNE_TEST_RUNTIME="$<TARGET_FILE:warptune_test_runtime>"
                           WARPTUNE_PIPELINE_PROGRAM="$<TARGET_FILE:pipeline_program>")
add_dependencies(record_test pipeline_program)

# These durability tests need the runtime, and so are built here.
warptune_captured_program(durability_program ../durability/app.cu)
warptune_command_test(programs_durability_test SOURCES ../durability/programs_test.cpp USES warptune_program)
target_compile_definitions(programs_durability_test PRIVATE WARPTUNE_TEST_RUNTIME="$<TARGET_FILE:warptune_test_runtime>"
                           WARPTUNE_DURABILITY_PROGRAM="$<TARGET_FILE:durability_program>")
add_dependencies(programs_durability_test durability_program)

add_subdirectory(whole)
