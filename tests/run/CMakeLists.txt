if(NOT TARGET warptune_test_runtime)
    return()
endif()

# One form of program.cu, as that file in the build folder. Further arguments are nvcc's.
function(warptune_run_input file)
    add_custom_command(OUTPUT ${file} DEPENDS program.cu
                       COMMAND ${WARPTUNE_NVCC} ${ARGN} ${CMAKE_CURRENT_SOURCE_DIR}/program.cu -o ${file})
endfunction()

set(plain_ptx -gencode=arch=compute_75,code=compute_75 --no-compress)
warptune_run_input(program.o -c ${plain_ptx})
warptune_run_input(edited.o -c ${plain_ptx} -DFACTOR=4)
warptune_run_input(winners.ptx -ptx -arch=compute_75 -DWINNERS)
foreach(name program edited)
    add_executable(run_${name} EXCLUDE_FROM_ALL ${name}.o)
    target_link_libraries(run_${name} PRIVATE warptune_settings warptune_test_runtime Threads::Threads ${CMAKE_DL_LIBS})
    set_target_properties(run_${name} PROPERTIES LINKER_LANGUAGE CXX)
endforeach()

warptune_command_test(run_test SOURCES code_test.cpp places_test.cpp run_test.cpp winners.ptx
                      USES warptune_code_images warptune_launcher)
target_compile_definitions(run_test PRIVATE WARPTUNE_RUN_INPUTS="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(run_test run_program run_edited)
target_sources(gpu_test PRIVATE run_test.cpp)
target_link_libraries(gpu_test PRIVATE warptune_code_identity warptune_db)
