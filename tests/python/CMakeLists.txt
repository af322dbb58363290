set(name Python.TheWheelBuildsAndItsPackageWorks)
add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/wheel_test.sh ${PROJECT_BINARY_DIR})
set(environment WARPTUNE_LIBCUDA=$<TARGET_FILE:warptune_test_driver> CUDACXX=${WARPTUNE_NVCC}
                CUDA_HOME=${WARPTUNE_CUDA_ROOT} CXX=${CMAKE_CXX_COMPILER} SANITIZED=$<BOOL:${WARPTUNE_SANITIZE}>)
if(TARGET warptune_test_runtime)
    list(APPEND environment TEST_RUNTIME=$<TARGET_FILE:warptune_test_runtime>)
endif()
set_tests_properties(${name} PROPERTIES LABELS host TIMEOUT 600 SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
