add_dependencies(tests warptune warptune_test_driver)
add_test(NAME Install.ExamplesBuildAgainstTheInstalledPackage
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${PROJECT_BINARY_DIR} $<TARGET_FILE:warptune_test_driver>)
set(environment CUDACXX=${WARPTUNE_NVCC} CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER} CMAKE=${CMAKE_COMMAND})
if(WARPTUNE_SANITIZE)
    # A program that uses a sanitized library has to load ASan first.
    list(APPEND environment LDFLAGS=-fsanitize=address)
endif()
set_tests_properties(Install.ExamplesBuildAgainstTheInstalledPackage PROPERTIES LABELS host TIMEOUT 600
                     ENVIRONMENT "${environment}")
