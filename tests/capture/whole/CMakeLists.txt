# The test writes a compile_commands.json with these same options.
foreach(name main left right library)
    add_custom_command(
        OUTPUT ${name}.o
        COMMAND ${WARPTUNE_NVCC} -gencode=arch=compute_75,code=compute_75 --no-compress -Xcompiler=-fPIC -DLEAST=0
                -I${CMAKE_CURRENT_SOURCE_DIR}/include -c ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu -o ${name}.o
        DEPENDS ${name}.cu include/deep/scale.cuh)
endforeach()
add_library(whole_library SHARED EXCLUDE_FROM_ALL library.o)
target_link_libraries(whole_library PUBLIC warptune_settings warptune_test_runtime)
add_executable(whole_program EXCLUDE_FROM_ALL main.o left.o right.o)
target_link_libraries(whole_program PRIVATE whole_library)
# So that LD_LIBRARY_PATH can lead to a copy of the library.
target_link_options(whole_program PRIVATE LINKER:--enable-new-dtags)
set_target_properties(whole_library whole_program PROPERTIES LINKER_LANGUAGE CXX)

warptune_command_test(whole_program_test SOURCES whole_program_test.cpp ${PROJECT_SOURCE_DIR}/tests/report/browser.cpp)
target_compile_definitions(whole_program_test PRIVATE WARPTUNE_TEST_RUNTIME="$<TARGET_FILE:warptune_test_runtime>"
                           WARPTUNE_WHOLE_PROGRAM="$<TARGET_FILE:whole_program>")
add_dependencies(whole_program_test whole_program)
